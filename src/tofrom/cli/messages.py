"""What the commands themselves say on standard error."""

import contextlib
import sys


def complain(message: str) -> None:
    from tofrom.report.text import printable

    lines = "\n".join(printable(line) for line in message.split("\n"))
    # Without standard error, print would fall back on the program's standard output.
    if sys.stderr:
        with contextlib.suppress(OSError):
            print(f"tofrom: {lines}", file=sys.stderr, flush=True)
