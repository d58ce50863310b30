"""An emulated device's OpenMP settings, from the environment.

That is struct device_settings in native/kernel/launch.h.
"""

import os
from collections.abc import Callable, Mapping
from typing import Final

from tofrom.errors import UsageError

# These describe the host's threads. A device takes only their _DEV and _ALL forms, as a GPU would.
_HOST_ONLY: Final = ("OMP_NUM_THREADS", "OMP_THREAD_LIMIT")
_SCHEDULES: Final = {"static": 1, "dynamic": 2, "guided": 3, "auto": 4}
_MONOTONIC: Final = -1 << 31
_UNITS: Final = {"b": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30}
_SMALLEST_STACK: Final = 1 << 18
_ALLOCATORS: Final = (
    *("default", "large_cap", "const", "high_bw"),
    *("low_lat", "cgroup", "pteam", "thread"),
)


def settings_words(number: int, environment: Mapping[str, str] = os.environ) -> list[int]:
    def read(name: str, parse: Callable[[str], int], unset: int = 0) -> int:
        forms = [f"{name}_DEV_{number}", f"{name}_DEV", f"{name}_ALL"]
        for form in forms if name in _HOST_ONLY else [*forms, name]:
            if text := environment.get(form, "").strip().lower():
                try:
                    return parse(text)
                except (ValueError, KeyError):
                    if form != name:  # The host's libomp warns of a wrong plain one, and goes on.
                        raise UsageError(f"{form} cannot be {environment[form]!r}") from None
        return unset

    return [
        read("OMP_NUM_TEAMS", _count),
        read("OMP_TEAMS_THREAD_LIMIT", _count),
        read("OMP_THREAD_LIMIT", _count),
        read("OMP_STACKSIZE", _stack_size),
        read("OMP_CANCELLATION", _truth),
        read("OMP_MAX_TASK_PRIORITY", _count),
        read("OMP_NUM_THREADS", lambda text: _count(text.partition(",")[0])),
        read("OMP_SCHEDULE", _schedule_kind, _SCHEDULES["static"]),
        read("OMP_SCHEDULE", _schedule_chunk, 1),
        read("OMP_DYNAMIC", _truth),
        read("OMP_MAX_ACTIVE_LEVELS", lambda text: min(_count(text), 1), 1),
        read("OMP_ALLOCATOR", _allocator, 1),
        read("OMP_DEFAULT_DEVICE", _count),
    ]


def _count(text: str) -> int:
    if not 0 <= int(text) < 1 << 31:
        raise ValueError(text)
    return int(text)


def _truth(text: str) -> int:
    return {"true": 1, "1": 1, "on": 1, "yes": 1, "false": 0, "0": 0, "off": 0, "no": 0}[text]


def _stack_size(text: str) -> int:
    """A number alone counts kibibytes."""
    digits = text.rstrip("bkmg ")
    unit = text[len(digits) :].strip()[:1] or "k"
    return max(_count(digits) * _UNITS[unit], _SMALLEST_STACK)


def _schedule_kind(text: str) -> int:
    modifier, _, kind = text.partition(",")[0].rpartition(":")
    _schedule_chunk(text)
    return _SCHEDULES[kind.strip()] | {"": 0, "nonmonotonic": 0, "monotonic": _MONOTONIC}[modifier]


def _schedule_chunk(text: str) -> int:
    kind, _, chunk = text.partition(",")
    is_static = _SCHEDULES[kind.rpartition(":")[2].strip()] == _SCHEDULES["static"]
    return _count(chunk or "0") or int(not is_static)


def _allocator(text: str) -> int:
    """One that is given by a memory space and traits counts as the default."""
    handles = {f"omp_{name}_mem_alloc": handle for handle, name in enumerate(_ALLOCATORS, 1)}
    return 1 if text.partition(":")[0].endswith("_mem_space") else handles[text]
