"""Building one source file into a program, for `tofrom run`."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from tofrom.errors import TofromError, UsageError
from tofrom.toolchain.driver import Language, run_compiler
from tofrom.toolchain.openacc.flags import wanted_by

_FORTRAN_SUFFIXES = (".f", ".for", ".f90", ".f95", ".f03", ".f08")
_LANGUAGES = {
    ".c": Language.C,
    **dict.fromkeys((".cc", ".cpp", ".cxx", ".c++", ".C", ".CPP"), Language.CXX),
    **dict.fromkeys(_FORTRAN_SUFFIXES, Language.FORTRAN),
    **dict.fromkeys(map(str.upper, _FORTRAN_SUFFIXES), Language.FORTRAN),
}


def is_source(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix in _LANGUAGES


def build_program(source: Path, output: Path, flags: Sequence[str], *, check: bool) -> None:
    """Build with `-g -O1` and then `flags`. The compiler's diagnostics go to standard error."""
    if not is_source(source):
        raise UsageError(f"{source} is not a C, C++ or Fortran source file")
    if not source.is_file():
        raise UsageError(f"{source}: no such file")
    language = _LANGUAGES[source.suffix]
    name = f"./{source}" if str(source).startswith(("-", "@")) else str(source)
    arguments = ["-g", "-O1", name, *wanted_by(source, flags), *flags, "-o", str(output)]
    if language is Language.C:
        arguments.append("-lm")
    if language is Language.FORTRAN and not any(f.startswith(("-J", "-module-dir")) for f in flags):
        arguments += ["-module-dir", str(output.parent)]  # leave no .mod file in the user's folder
    if run_compiler(language, arguments, check=check) != 0:
        raise UsageError(f"{source} did not build")


if __name__ == "__main__":  # `tofrom fix` builds in a process of its own: SOURCE OUTPUT FLAGS...
    try:
        build_program(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:], check=True)
    except TofromError as error:
        sys.exit(str(error))
