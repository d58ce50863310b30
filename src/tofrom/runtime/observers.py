"""Choosing who watches the run."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from tofrom.abi.modules import loaded_modules
from tofrom.runtime.state import Runtime

if TYPE_CHECKING:
    from tofrom.check.checker import Checker

checker: Checker | None = None


def is_checked(runtime: Runtime) -> bool:
    return checker is not None and checker in runtime.observers


def start_checker(runtime: Runtime) -> None:
    """Once any file was built with checks, unless a device has already started without."""
    global checker
    wanted = runtime.options.check and runtime.options.device == "emulated"
    if checker is not None or not wanted or runtime.in_use():
        return
    if any(module.checked for module in loaded_modules()):
        from tofrom.check.checker import Checker

        checker = Checker(runtime)
        runtime.observers.append(checker)


def start_profiling(runtime: Runtime) -> None:
    trace = runtime.options.trace or os.environ.get("LIBOMPTARGET_PROFILE", "")
    if runtime.options.profile or runtime.options.timeline or trace:
        from tofrom.profile.session import surround_observers

        surround_observers(runtime, trace)


def set_info_flags(runtime: Runtime, flags: int | None = None) -> None:
    """By default, from LIBOMPTARGET_INFO."""
    if flags is None:
        text = os.environ.get("LIBOMPTARGET_INFO", "").strip()
        flags = int(text) if text.removeprefix("-").isdecimal() else 0
        if not flags:
            return
    from tofrom.runtime.info import InfoPrinter

    others = [each for each in runtime.observers if not isinstance(each, InfoPrinter)]
    runtime.observers[:] = [*others, InfoPrinter(flags)] if flags else others
