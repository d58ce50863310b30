"""Starting the user's program, and outliving it whichever signal ends it."""

import errno
import os
import signal
from collections.abc import Mapping, Sequence
from types import FrameType
from typing import Final, NoReturn

from tofrom.errors import UsageError

_FORWARDED: Final = frozenset(
    {signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2}
)
_IGNORED_BY_PYTHON: Final = (signal.SIGPIPE, signal.SIGXFSZ)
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
    try:
        child = os.posix_spawn(
            path, list(arguments), environment, setsigmask=mask, setsigdef=_IGNORED_BY_PYTHON
        )
    except OSError as error:
        reason = _START_FAILURES.get(error.errno or 0, error.strerror)
        raise UsageError(f"cannot run {arguments[0]}: {reason}") from None
    while True:
        received = signal.sigwaitinfo(awaited)
        if received.si_signo == signal.SIGCHLD:
            ended, status = os.waitpid(child, os.WNOHANG)
            if ended:
                return os.waitstatus_to_exitcode(status)
        elif not _came_from_keyboard(received):
            os.kill(child, received.si_signo)


def describe_signal(number: int) -> str:
    return f"signal {number} ({signal.strsignal(number)})"


def _came_from_keyboard(received: signal.struct_siginfo) -> bool:
    """The terminal sends these to the program too, which must not get them twice."""
    keys = (signal.SIGINT, signal.SIGQUIT)
    return received.si_signo in keys and received.si_code == _SENT_BY_KERNEL


def _unwind(number: int, _frame: FrameType | None) -> NoReturn:
    raise SystemExit(128 + number)
