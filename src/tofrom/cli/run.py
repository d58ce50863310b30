"""`tofrom run`: build if need be, run on our runtime, and gather what every process found."""

import os
import signal
import sys
import tempfile
from argparse import Namespace
from pathlib import Path

from tofrom import native
from tofrom.cli import debug, process, program
from tofrom.cli.messages import complain
from tofrom.errors import FAILURE_STATUS, Miscompiled, TofromError, UsageError
from tofrom.options import Options, from_environment
from tofrom.parser import split_words
from tofrom.report import runs, table, tally, text
from tofrom.report.collection import Collection, disown_reports
from tofrom.report.finding import Finding
from tofrom.toolchain import build, interpreter, llvm


def main(parsed: Namespace) -> int:
    options = from_environment()
    options.update(parsed)
    flags = [flag for words in parsed.cflags for flag in split_words(words)]
    command = parsed.program[1:] if parsed.program[:1] == ["--"] else parsed.program
    if not command or not command[0]:
        raise UsageError("name a source file or an executable (see `tofrom run --help`)")
    gdb = debug.find_gdb() if parsed.debug else None
    run = disown_reports(options, command)
    process.unwind_on_signals()
    with tempfile.TemporaryDirectory(prefix="tofrom-", ignore_cleanup_errors=True) as scratch:
        collection = Collection(os.path.join(scratch, "findings"), options, run)
        ending, status, reason = runs.NOT_STARTED, 0, ""
        try:
            executable, environment = _locate(command[0], flags), _environment(collection)
            if executable is None:
                ending = runs.NOT_BUILT
                flags = ["-O0", *flags] if gdb else flags  # so that locals can be printed
                executable = _build(Path(command[0]), Path(scratch, "build"), flags, options)
                ending, command = runs.NOT_STARTED, [executable, *command[1:]]
            if gdb:
                ended = debug.run_under(gdb, [executable, *command[1:]], environment, scratch)
            else:
                ended = process.run_to_end(executable, command, environment)
            status = ended or 0
            ending = runs.SIGNALLED if status < 0 else runs.EXITED
            ending = runs.UNFINISHED if ended is None else ending
            reason = process.describe_signal(-status) if status < 0 else ""
            if parsed.started_file:
                Path(parsed.started_file).touch()
        except Miscompiled as error:
            from tofrom.report.compiler_faults import blame_compiler

            collection.add(blame_compiler(error))
            return error.status
        except TofromError as error:
            reason = "" if ending == runs.NOT_BUILT else str(error)
            raise
        finally:
            findings = collection.finish(ending, abs(status), reason)
    return _conclude(collection, findings, status, options)


def _conclude(
    collection: Collection, findings: list[Finding], status: int, options: Options
) -> int:
    """Print the closing lines, and choose the exit status."""
    run, failures = collection.run, collection.failures
    if status < 0 and -status != signal.SIGPIPE:  # as in a shell, `| head` is no news
        complain(f"{run.command[0]} was ended by {process.describe_signal(-status)}")
    if options.require_checks and (reason := tally.unmet_requirement(run)):
        failures.append(reason)
    for line in failures + tally.shortfalls(run, options) + text.remarks(run):
        complain(line)
    if collection.profile is not None and collection.profile.judged:
        complain(table.render(collection.profile).rstrip())
    if findings:
        complain(text.summary(findings))
    errors = {finding.kind for finding in findings if finding.severity == "error"}
    if options.error_exitcode and errors:  # a compiler's fault does not show the program wrong
        return FAILURE_STATUS if errors == {"compiler-fault"} else options.error_exitcode
    if status == 0 and failures:
        return FAILURE_STATUS
    return status if status >= 0 else 128 - status


def _locate(name: str, flags: list[str]) -> str | None:
    """The executable that `name` stands for, or None for a source file."""
    if build.is_source(Path(name)):
        program.check_file(name)
        return None
    executable = program.find_executable(name)
    if flags:
        raise UsageError(f"--cflags needs a source file, but {name} is an executable")
    return executable


def _build(source: Path, folder: Path, flags: list[str], options: Options) -> str:
    folder.mkdir()
    output = folder / source.stem
    on_gpu = options.device == "cuda"  # where there are no access checks
    if on_gpu:
        from tofrom.toolchain.nvptx.target import flag_for_cards_present

        flags = [*flags, flag_for_cards_present(llvm.find_llvm())]
    build.build_program(source, output, flags, check=options.check and not on_gpu)
    return str(output)


def _environment(collection: Collection) -> dict[str, str]:
    if not os.path.exists(native.RUNTIME_LIBRARY):
        raise TofromError(f"{native.RUNTIME_LIBRARY} is missing; install tofrom again")
    environment = os.environ | collection.environment()
    # By its bare name, because LD_PRELOAD cannot hold a path with a space.
    _prepend(environment, "LD_PRELOAD", os.path.basename(native.RUNTIME_LIBRARY))
    _prepend(environment, "LD_LIBRARY_PATH", native.LIBRARY_DIRECTORY)
    if openmp := llvm.find_openmp_library():  # a finished program may run where there is no LLVM
        # Last, so that the user's own choice of libomp wins.
        environment["LD_LIBRARY_PATH"] += ":" + os.path.dirname(openmp)
    environment["TOFROM_PYTHON"] = sys.executable
    environment["TOFROM_LIBPYTHON"] = str(interpreter.libpython())
    if symbolizer := llvm.find_symbolizer():
        environment["TOFROM_SYMBOLIZER"] = str(symbolizer)
    return environment


def _prepend(environment: dict[str, str], name: str, entry: str) -> None:
    environment[name] = f"{entry}:{environment[name]}" if environment.get(name) else entry
