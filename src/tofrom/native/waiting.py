"""The only calls during which other threads may enter the runtime.

A construct is one step because nothing that plans uses this module. Its users wait for a kernel or
a GPU's large copy (see runtime/transit.py), or work between constructs.
The import contracts in pyproject.toml list them.
"""

from collections.abc import Callable
from typing import Final, NoReturn

from tofrom.native.bridge import bind, under_loader
from tofrom.native.layout import CALL_WITHOUT_LOCK

__all__ = [
    "bind_waiting",
    "connect_to_tool",
    "exchange",
    "pass_output_on",
    "sleep",
    "stay_for_good",
    "under_loader",
]


def bind_waiting(name: str) -> Callable[..., int]:
    return bind(name, CALL_WITHOUT_LOCK)


exchange: Final = bind_waiting("tofrom_exchange")
pass_output_on: Final = bind_waiting("tofrom_pass_output_on")
connect_to_tool: Final = bind_waiting("tofrom_connect_to_tool")
sleep: Final = bind_waiting("usleep")


def stay_for_good() -> NoReturn:
    """For a thread whose device has closed, because another thread is ending the program."""
    while True:
        sleep(1_000_000)
