"""Starting the user's program, and outliving it whichever signal ends it."""

import contextlib
import ctypes
import errno
import os
import re
import signal
import subprocess
import time
from collections.abc import Iterable, Mapping, Sequence
from types import FrameType
from typing import Final, NoReturn

from tofrom.errors import UsageError

_FORWARDED: Final = frozenset(
    {signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2}
)
_SET_PARENT_DEATH_SIGNAL: Final = 1  # PR_SET_PDEATHSIG
_ADOPT_ORPHANS: Final = 36  # PR_SET_CHILD_SUBREAPER
_DEVICE_GRACE_SECONDS: Final = 2
_SENT_BY_KERNEL: Final = 0x80  # SI_KERNEL

_START_FAILURES: Final = {
    errno.ENOEXEC: "it is neither a program for this machine nor a script that begins with #!",
    errno.ENOENT: "the interpreter or loader that it names is missing",
}


def unwind_on_signals() -> None:
    """Until the program starts, let a signal end us by an exception, so that we clean up."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # if ignored, no child could be waited for
    for number in _FORWARDED:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _unwind)


def run_to_end(path: str, arguments: Sequence[str], environment: Mapping[str, str]) -> int:
    """Return the program's exit status, or minus the signal that ended it.

    The signals stay blocked afterwards, so that a second Ctrl-C cannot cost the report.
    """
    awaited = _FORWARDED | {signal.SIGCHLD}
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
    # A device is nobody's child. In a container with no init, it would stay a zombie.
    ctypes.CDLL(None).prctl(_ADOPT_ORPHANS, ctypes.c_ulong(1))
    child = _start(path, arguments, environment, mask)
    while True:
        received = signal.sigwaitinfo(awaited)
        if received.si_signo == signal.SIGCHLD:
            if (status := _reap().get(child.pid)) is not None:
                child.returncode = status
                _await_devices()
                return status
        elif not _came_from_keyboard(received):
            os.kill(child.pid, received.si_signo)


def _reap() -> dict[int, int]:
    """The statuses of the children that have ended."""
    statuses = {}
    with contextlib.suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            statuses[ended[0]] = os.waitstatus_to_exitcode(ended[1])
    return statuses


def _await_devices() -> None:
    """A device ends just after its program, unless that was left running in the background."""
    deadline = time.monotonic() + _DEVICE_GRACE_SECONDS
    while _has_device() and (left := deadline - time.monotonic()) > 0:
        signal.sigtimedwait({signal.SIGCHLD}, left)
        _reap()


def _has_device() -> bool:
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    ours = re.compile(rb"\d+ \(tofrom-device\) . %d " % os.getpid())
    for name in filter(str.isdecimal, os.listdir("/proc")):
        with contextlib.suppress(OSError), open(f"/proc/{name}/stat", "rb") as file:
            if ours.match(file.read()):
                return True
    return False


def describe_signal(number: int) -> str:
    return f"signal {number} ({signal.strsignal(number)})"


def _start(
    path: str, arguments: Sequence[str], environment: Mapping[str, str], mask: Iterable[int]
) -> subprocess.Popen[bytes]:
    prctl = ctypes.CDLL(None).prctl

    def prepare() -> None:
        # SIGKILL is the one signal that we cannot forward; time limits often send it.
        prctl(_SET_PARENT_DEATH_SIGNAL, ctypes.c_ulong(signal.SIGKILL))
        for number in _FORWARDED:
            if signal.getsignal(number) is _unwind:
                signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    try:
        # Inherited descriptors are the program's: MPI launchers and make talk through them.
        return subprocess.Popen(
            arguments, executable=path, env=environment, close_fds=False, preexec_fn=prepare
        )
    except OSError as error:
        reason = _START_FAILURES.get(error.errno or 0, error.strerror)
        raise UsageError(f"cannot run {arguments[0]}: {reason}") from None


def _came_from_keyboard(received: signal.struct_siginfo) -> bool:
    """The terminal sends these to the program too, which must not get them twice."""
    keys = (signal.SIGINT, signal.SIGQUIT)
    return received.si_signo in keys and received.si_code == _SENT_BY_KERNEL


def _unwind(number: int, _frame: FrameType | None) -> NoReturn:
    raise SystemExit(128 + number)
