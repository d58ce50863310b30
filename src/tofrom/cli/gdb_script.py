"""Teaches gdb to follow a program onto its emulated devices, and to stop at each finding.

gdb runs this file in its own Python, so it imports nothing of tofrom's. The runtime speaks to it
by calling `tofrom_tell_debugger` with a message: a word, and for a finding some details.
"""

from __future__ import annotations

import contextlib
import itertools
import os
from collections.abc import Iterator
from typing import Any

import gdb

_PROGRAM = gdb.selected_inferior()
_RUNTIME = "libtofrom.so"

# gdb would stop whenever a process that it follows ends. So it follows only the two forks that
# lead to a device, and lets go of the process in between.
_SETTINGS = {
    "device-starts": ("detach-on-fork off",),
    "device-forks": ("detach-on-fork on", "follow-fork-mode child"),
    "device-serves": ("follow-fork-mode parent",),
}


def _message() -> list[str]:
    text = gdb.parse_and_eval("(const char *) $rdi").string(errors="surrogateescape")
    return str(text).split(" ", 3)


def _frames() -> Iterator[gdb.Frame]:
    frame = gdb.newest_frame()
    while frame is not None:
        yield frame
        frame = frame.older()


def _devices() -> list[gdb.Inferior]:
    return [each for each in gdb.inferiors() if each != _PROGRAM and each.pid]


class _Listener(gdb.Breakpoint):
    def stop(self) -> bool:
        event = _message()[0]
        for setting in _SETTINGS.get(event, ()):
            gdb.execute(f"set {setting}")
        return event not in _SETTINGS


class _Respond(gdb.Command):
    """Act on what tofrom's runtime has just said. For tofrom's own breakpoint."""

    def invoke(self, argument: str, from_tty: bool) -> None:
        event, *details = _message()
        if event == "finding":
            _show(int(details[0]), int(details[1]), details[2])
        elif event == "crash":
            print("\nThe program has crashed.")
            _show(0, 0, "")
        else:
            _leave("detach", [gdb.selected_inferior()])
            if _PROGRAM.pid:
                gdb.execute("continue")


def _show(thread_id: int, line: int, file: str) -> None:
    """Select the thread that made the access, and its frame at the finding's line."""
    for inferior in gdb.inferiors():
        for thread in inferior.threads():
            if thread.ptid[1] == thread_id:
                thread.switch()
    frames = list(_frames())
    signals = [at for at, frame in enumerate(frames) if frame.type() == gdb.SIGTRAMP_FRAME]
    sourced = [frame for frame in frames[max(signals, default=0) :] if frame.find_sal().symtab]
    there = [frame for frame in sourced if _is_at(frame, file, line)]
    for frame in (there or [each for each in sourced if _is_the_users(each)])[:1]:
        frame.select()
    gdb.execute("frame")


def _is_at(frame: gdb.Frame, file: str, line: int) -> bool:
    place = frame.find_sal()
    same_file = os.path.basename(place.symtab.filename) == os.path.basename(file)
    return bool(same_file and place.line == line)


def _is_the_users(frame: gdb.Frame) -> bool:
    """The program itself, or a device image, which is a file under /proc."""
    library = gdb.solib_name(frame.pc())
    return library is None or library.startswith("/proc/")


class _WithoutRuntime:
    """A frame filter, which starts a backtrace where the program called tofrom."""

    name = "tofrom"
    priority = 100
    enabled = True

    def filter(self, frames: Iterator[Any]) -> Iterator[Any]:
        inner: list[Any] = []
        for each in frames:
            if _is_the_users(each.inferior_frame()):
                libraries = [gdb.solib_name(frame.inferior_frame().pc()) for frame in inner]
                is_ours = any(library.endswith(_RUNTIME) for library in libraries)
                return itertools.chain([] if is_ours else inner, [each], frames)
            inner.append(each)
        return iter(inner)


def _leave(how: str, devices: list[gdb.Inferior]) -> None:
    """`how` is gdb's command: detach or kill."""
    for device in devices:
        _quietly(f"{how} inferiors {device.num}")
    if gdb.selected_inferior() != _PROGRAM:
        _quietly(f"inferior {_PROGRAM.num}")


def _quietly(command: str) -> None:
    """The setting came with gdb 12, and the command complains of a process that has just died."""
    setting = "set suppress-cli-notifications"
    for each in (f"{setting} on", command, f"{setting} off"):
        with contextlib.suppress(gdb.error):
            gdb.execute(each, to_string=True)


class _Restart(gdb.Command):
    """Go back to the program, and end its devices. `run` does this first."""

    def invoke(self, argument: str, from_tty: bool) -> None:
        _leave("kill", _devices())


def _note_ending(event: gdb.ExitedEvent) -> None:
    """For `tofrom run`, which cannot wait for the program itself."""
    path = os.environ.get("TOFROM_ENDING")
    signal = gdb.convenience_variable("_exitsignal")
    status = -int(signal) if signal else getattr(event, "exit_code", None)
    if path and event.inferior == _PROGRAM and status is not None:
        with open(path, "w") as file:
            file.write(str(status))


def _listen(event: gdb.NewObjFileEvent) -> None:
    """Any earlier, gdb would complain that it does not know the function."""
    if event.new_objfile.filename.endswith(_RUNTIME):
        gdb.events.new_objfile.disconnect(_listen)
        listener = _Listener("tofrom_tell_debugger", internal=True)
        listener.silent = True
        listener.commands = "tofrom-respond"


def _install() -> None:
    for setting in (
        "schedule-multiple on",
        "breakpoint pending on",
        "print inferior-events off",
        "print thread-events off",
    ):
        gdb.execute(f"set {setting}")
    # The runtime provokes these on purpose, and says itself when one is a crash.
    gdb.execute("handle SIGSEGV SIGBUS nostop noprint pass", to_string=True)
    _Respond("tofrom-respond", gdb.COMMAND_OBSCURE)
    _Restart("tofrom-restart", gdb.COMMAND_OBSCURE)
    gdb.execute("define hook-run\ntofrom-restart\nend")
    gdb.execute("skip -rfunction ^(__)?tofrom[._]", to_string=True)  # the checks, for `step`
    gdb.frame_filters[_WithoutRuntime.name] = _WithoutRuntime()
    gdb.events.new_objfile.connect(_listen)
    gdb.events.exited.connect(_note_ending)


_install()
