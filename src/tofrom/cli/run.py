"""`tofrom run`: build if need be, run on our runtime, and gather what every process found."""

import os
import signal
import sys
import tempfile
from argparse import Namespace
from pathlib import Path

from tofrom import native
from tofrom.cli import process, program
from tofrom.cli.messages import complain
from tofrom.errors import FAILURE_STATUS, Miscompiled, TofromError, UsageError
from tofrom.options import Options, from_environment
from tofrom.parser import split_words
from tofrom.report import table, text
from tofrom.report.collection import Collection
from tofrom.toolchain import build, interpreter, llvm


def main(parsed: Namespace) -> int:
    options = from_environment()
    options.update(parsed)
    flags = [flag for words in parsed.cflags for flag in split_words(words)]
    command = parsed.program[1:] if parsed.program[:1] == ["--"] else parsed.program
    if not command or not command[0]:
        raise UsageError("name a source file or an executable (see `tofrom run --help`)")
    name, *arguments = command
    executable = _locate(name, flags)

    process.unwind_on_signals()
    with tempfile.TemporaryDirectory(prefix="tofrom-", ignore_cleanup_errors=True) as scratch:
        collection = Collection(os.path.join(scratch, "findings"), options)
        try:
            environment = _environment(collection)
            if executable is None:
                executable = _build(Path(name), Path(scratch, "build"), flags, options)
                command = [executable, *arguments]
            status = process.run_to_end(executable, command, environment)
            if parsed.started_file:
                Path(parsed.started_file).touch()
        except Miscompiled as error:
            from tofrom.report.compiler_faults import blame_compiler

            collection.add(blame_compiler(error))
            return error.status
        finally:
            findings = collection.finish()
    if status < 0 and -status != signal.SIGPIPE:  # as in a shell, `| head` is no news
        complain(f"{name} was ended by {process.describe_signal(-status)}")
    for failure in collection.failures:
        complain(failure)
    if collection.profile is not None and collection.profile.judged:
        complain(table.render(collection.profile).rstrip())
    if findings:
        complain(text.summary(findings))
    errors = {finding.kind for finding in findings if finding.severity == "error"}
    if options.error_exitcode and errors:  # a compiler's fault does not show the program wrong
        return FAILURE_STATUS if errors == {"compiler-fault"} else options.error_exitcode
    if status == 0 and collection.failures:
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
