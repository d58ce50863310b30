"""What `tofrom fix` tried, checked and wrote, as its reports hold it."""

from typing import NamedTuple


class Attempt(NamedTuple):
    """One edit that was built and run."""

    description: str
    outcome: str
    kept: bool = False


class Mending(NamedTuple):
    """A report's first `mended` findings were mended, and `why_left` explains each of the rest."""

    mended: int
    why_left: tuple[str, ...]
    attempts: tuple[Attempt, ...]
    checks: tuple[str, ...]  # what was and was not checked, a sentence each
    patch: str  # a unified diff, with surrogates for the bytes that are not UTF-8
    folder: str  # where the patch applies
    written: bool
    stopped: str = ""  # which limit ended the search early

    def patch_bytes(self) -> bytes:
        return self.patch.encode(errors="surrogateescape")
