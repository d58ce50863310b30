"""The `tofrom` command: its grammar, and the one place where errors become exit statuses."""

import argparse
import io
import os
import signal
import sys
from collections.abc import Sequence

from tofrom import options
from tofrom.cli.messages import complain
from tofrom.errors import FAILURE_STATUS, TofromError
from tofrom.parser import Parser


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # the locale may lack a user's letters
    try:
        status = _dispatch(_parser().parse_args(arguments))
        if sys.stdout:
            sys.stdout.flush()
        return status
    except TofromError as error:
        complain(str(error))
        return error.status
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        # Else Python fails again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except OSError as error:
        complain(str(error))
        return FAILURE_STATUS
    except Exception:
        import traceback

        complain(f"internal error; please report it\n{traceback.format_exc().rstrip()}")
        return FAILURE_STATUS


def _dispatch(parsed: argparse.Namespace) -> int:
    # Each command is imported only when chosen, to keep the start of a run short.
    match parsed.command:
        case "run":
            from tofrom.cli import run

            return run.main(parsed)
        case "fix":
            from tofrom.cli import fix

            return fix.main(parsed)
        case "report":
            from tofrom.cli import report

            return report.main(parsed.files, parsed.outputs, stacks=parsed.stacks)
        case "explain":
            from tofrom.cli import explain

            return explain.main(parsed.kind, fortran=parsed.fortran, openacc=parsed.openacc)
        case "setup":
            from tofrom.cli import setup

            return setup.main(parsed.force)
        case "doctor":
            from tofrom.cli import doctor

            return doctor.main(parsed.device)
    if not parsed.version:
        _parser().error("name a command: run, fix, report, explain, setup or doctor")
    from importlib.metadata import version

    print("tofrom", version("tofrom"))
    return 0


def _parser() -> Parser:
    parser = Parser(
        prog="tofrom",
        description="Run OpenMP offload programs, and find the map clause that is wrong.",
    )
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, job: str, usage: str | None = None) -> Parser:
        description = f"{job[0].upper()}{job[1:]}."
        return commands.add_parser(name, help=job, description=description, usage=usage)

    run = command("run", "run a program and check its maps", "%(prog)s [OPTIONS] FILE [ARGS...]")
    _add_program(run, "a C, C++ or Fortran source or any executable, then its own arguments")
    run.add_argument(
        "--debug",
        action="store_true",
        help="run under gdb, with breakpoints in kernels and a stop at each finding",
    )
    # Created if the program ran. It lets tofrom.run() tell our exit status 2 from the program's.
    run.add_argument("--started-file", help=argparse.SUPPRESS)

    job = "mend a program's directives, check them by running it, and print a diff"
    fix = command("fix", job, "%(prog)s [OPTIONS] FILE [ARGS...]")
    fix.add_argument("--write", action="store_true", help="edit the files in place")
    fix.add_argument("--build", metavar="COMMAND", help="builds the project; FILE is then its test")
    fix.add_argument(
        "--check",
        dest="checks",
        action="append",
        default=[],
        metavar="COMMAND",
        help="your own test of a run's result, which an edit must not break; may repeat",
    )
    fix.add_argument("--ignore-output", action="store_true", help="do not judge what it prints")
    fix.add_argument(
        "--rounds", type=int, default=100, metavar="N", help="the most edits to try (default: 100)"
    )
    fix.add_argument(
        "--time-limit", type=float, default=3600, metavar="SECONDS", help="(default: 3600)"
    )
    fix.add_argument(
        "--recover", action="store_true", help="put back the originals after a fix was killed"
    )
    _add_program(fix, "a source file, or with --build a test command, then its own arguments")

    report = command("report", "show, merge or convert saved reports")
    report.add_argument("files", nargs="+", metavar="FILE", help="a saved .json report")
    report.add_argument("--stacks", action="store_true", help="print call stacks in full")
    report.add_argument(
        "-o",
        "--output",
        dest="outputs",
        action="append",
        default=[],
        metavar="OUT",
        help="save as .json, .sarif or .html instead of showing; may repeat",
    )

    explain = command("explain", "give the rule behind a kind of finding, with examples")
    explain.add_argument("kind", nargs="?", metavar="KIND", help="leave it out to list the kinds")
    explain.add_argument("--fortran", action="store_true", help="show the examples in Fortran")
    explain.add_argument("--openacc", action="store_true", help="give OpenACC's rule")

    setup = command("setup", "install a private LLVM if there is none")
    setup.add_argument("--force", action="store_true", help="install it even if there is one")

    doctor = command("doctor", "say what was found and what is missing")
    doctor.add_argument(
        "--device",
        choices=options.DEVICE_NAMES,
        default="emulated",
        help="with cuda, also run a self-test on the GPU",
    )
    return parser


def _add_program(command: Parser, meaning: str) -> None:
    command.add_argument(
        "--cflags",
        action="append",
        default=[],
        metavar="FLAGS",
        help="compiler flags after -g -O1, written as --cflags='-O2 -lm'; may repeat",
    )
    options.add_arguments(command)
    command.add_argument(
        "program", nargs=argparse.REMAINDER, metavar="FILE [ARGS...]", help=meaning
    )
