"""`tofrom-cc`, `tofrom-c++` and `tofrom-fortran`."""

import os
import signal
import sys

from tofrom.errors import USAGE_STATUS, Miscompiled, TofromError
from tofrom.toolchain.driver import Language, run_compiler


def c() -> int:
    return _main(Language.C)


def cxx() -> int:
    return _main(Language.CXX)


def fortran() -> int:
    return _main(Language.FORTRAN)


def _main(language: Language) -> int:
    check = "--no-check" not in os.environ.get("TOFROM_OPTIONS", "").split()
    # Unwind when a build tool cancels us, so that the running job and the scratch files go too.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        return run_compiler(language, sys.argv[1:], check=check)
    except Miscompiled as error:
        from tofrom.report.compiler_faults import blame_compiler

        blame_compiler(error)
        return error.status
    except TofromError as error:
        print(f"tofrom: {error}", file=sys.stderr)
        return error.status
    except OSError as error:
        print(f"tofrom: {error}", file=sys.stderr)
        return USAGE_STATUS
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
