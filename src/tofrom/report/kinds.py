"""The kinds of finding: their names, usual severity and meaning."""

from typing import Final, NamedTuple


class Kind(NamedTuple):
    severity: str
    summary: str


SEVERITIES: Final = ("error", "warning", "note")

KINDS: Final = {
    "unmapped-access": Kind("error", "A kernel touches host memory"),
    "device-pointer-on-host": Kind("error", "The host touches device memory"),
    "out-of-bounds": Kind("error", "A kernel strays outside a mapped section or device allocation"),
    "use-after-unmap": Kind("error", "A kernel touches storage that was unmapped or freed"),
    "stale-read": Kind("error", "One side reads a value that the other has since overwritten"),
    "uninitialized-read": Kind("error", "One side reads device storage that nobody wrote"),
    "data-race": Kind("error", "Two accesses, one a write, that nothing orders"),
    "map-overflow": Kind("error", "A section is larger than its host object"),
    "map-extension": Kind("error", "An explicit map overlaps a present one only in part"),
    "noncontiguous-map": Kind("error", "A Fortran array with gaps is mapped"),
    "not-present": Kind("error", "Data mapped or updated with `present` is not on the device"),
    "attached-pointer-modified": Kind("error", "A pointer changes while it is attached"),
    "freed-while-mapped": Kind("error", "The host frees storage that is still mapped"),
    "attach-conflict": Kind("error", "An attachment under unified memory has no legal storage"),
    "team-local-on-host": Kind("error", "The host maps or updates a global in team-shared memory"),
    "invalid-device-pointer": Kind(
        "error", "A device routine gets a freed, foreign or host pointer"
    ),
    "kernel-crash": Kind("error", "A kernel aborts or dies of any other signal"),
    "device-out-of-memory": Kind("error", "A directive needs more memory than the device has left"),
    "compiler-fault": Kind("error", "The compiler gets a valid construct wrong"),
    "lost-scalar-write": Kind("warning", "A kernel's write stays in a private copy"),
    "mapping-leak": Kind("warning", "Data is still mapped at exit"),
    "not-portable": Kind("warning", "A kernel runs here, but would not on a GPU"),
    "repaired": Kind("note", "A construct works only because tofrom repaired the compiler's work"),
    "duplicate-transfer": Kind("note", "A copy brings values that were sent there before"),
    "round-trip-transfer": Kind("note", "Data comes back unchanged to the side that it came from"),
    "unused-transfer": Kind("note", "Data is copied to a device, and no kernel reads it"),
    "repeated-allocation": Kind("note", "The same device storage is allocated and freed in a loop"),
    "unused-allocation": Kind("note", "Device storage is allocated and never used"),
}
# No run finds these, but saved reports and suppressions may name them.
RETIRED_KINDS: Final = {
    "unwatched-launches": Kind("note", "--races did not watch every launch of a kernel"),
}


def describe_unknown(name: str) -> str:
    """Say that there is no such kind, and which one may have been meant."""
    from difflib import get_close_matches

    name = name[:60]
    guesses = get_close_matches(name, KINDS, n=1) or [kind for kind in KINDS if name in kind]
    advice = f"did you mean {guesses[0]}?" if guesses else "`tofrom explain` lists the kinds"
    return f"{name!r} is not a kind of finding; {advice}"
