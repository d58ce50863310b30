"""Finding an LLVM installation that can build offload programs."""

import functools
import glob
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from typing import NamedTuple

from tofrom.errors import UsageError

PREFERRED_RELEASE = 22
RELEASES = (22, 23, 21, 20, 19)
_SUPPORTED = f"{min(RELEASES)} to {max(RELEASES)}"
_OPENMP_LIBRARY = ("lib*/libomp.so", "lib*/x86_64-*/libomp.so")
_INSTALL = (
    "run `tofrom setup` for a private LLVM, or install Debian's "
    f"clang-{PREFERRED_RELEASE}, clang-tools-{PREFERRED_RELEASE}, llvm-{PREFERRED_RELEASE} "
    f"and libomp-{PREFERRED_RELEASE}-dev"
)


class Llvm(NamedTuple):
    """A complete installation of a supported release."""

    prefix: str
    version: str
    triple: str
    library: str
    openmp_library: str

    @property
    def release(self) -> int:
        return int(self.version.partition(".")[0])

    @property
    def clang(self) -> str:
        return os.path.join(self.prefix, "bin", "clang")

    @property
    def flang(self) -> str | None:
        return _first_file(self.prefix, "bin/flang", "bin/flang-new")

    @property
    def symbolizer(self) -> str | None:
        return _first_file(self.prefix, "bin/llvm-symbolizer")

    def missing_for_fortran(self) -> str | None:
        if self.flang is None:
            return "flang"
        modules = ("include/flang/omp_lib.mod", "include/flang/*/omp_lib.mod")
        if not _first_file(self.prefix, *modules, "lib*/clang/*/finclude/flang/*/omp_lib.mod"):
            return "omp_lib.mod"
        return None


class _UnusableError(UsageError):
    """Why the LLVM under some prefix will not do."""


def private_prefix() -> str:
    """Where `tofrom setup` installs."""
    data = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    return os.path.join(data, "tofrom", f"llvm-{PREFERRED_RELEASE}")


def find_llvm(*, fortran: bool = False) -> Llvm:
    """The best installation, with Flang if asked. Raises UsageError with the remedy."""
    reasons = []
    for prefix in _candidate_prefixes():
        try:
            return examine(prefix, fortran=fortran)
        except _UnusableError as reason:
            reasons.append(str(reason))
    if os.environ.get("TOFROM_LLVM"):
        remedy = "point TOFROM_LLVM at the folder above a complete LLVM's bin, or unset it"
    elif fortran:
        remedy = f"install Debian's flang-{PREFERRED_RELEASE} and libomp-{PREFERRED_RELEASE}-dev"
    else:
        remedy = _INSTALL
    compiler = "Flang" if fortran else "Clang"
    detail = f" ({reasons[0]})" if reasons else ""
    raise UsageError(f"found no usable {compiler} {_SUPPORTED}{detail}; {remedy}")


def has_fortran() -> bool:
    try:
        find_llvm(fortran=True)
    except UsageError:
        return False
    return True


def find_symbolizer() -> str | None:
    """The path of llvm-symbolizer, found without starting a process. Any release's will do."""
    for prefix in [*_candidate_prefixes(), *(f"/usr/lib/llvm-{each}" for each in RELEASES)]:
        if path := _first_file(prefix, "bin/llvm-symbolizer"):
            return path
    return shutil.which("llvm-symbolizer")


def find_openmp_library() -> str | None:
    """The path of the preferred installation's libomp, likewise without starting a process."""
    paths = (_first_file(prefix, *_OPENMP_LIBRARY) for prefix in _candidate_prefixes())
    return next(filter(None, paths), None)


def _candidate_prefixes() -> Iterator[str]:
    if chosen := os.environ.get("TOFROM_LLVM"):
        yield os.path.abspath(chosen)
        return
    names = ["clang", *(f"clang-{release}" for release in RELEASES)]
    commands = [path for name in names if (path := shutil.which(name))]
    prefixes = [os.path.dirname(os.path.dirname(os.path.realpath(path))) for path in commands]
    prefixes += [f"/usr/lib/llvm-{release}" for release in RELEASES]
    for prefix in [*sorted(dict.fromkeys(prefixes), key=_preference), private_prefix()]:
        if _first_file(prefix, "bin/clang"):
            yield prefix


def _preference(prefix: str) -> int:
    for rank, release in enumerate(RELEASES):
        if _first_file(prefix, f"lib*/clang/{release}"):
            return rank
    return len(RELEASES)


def examine(prefix: str, *, fortran: bool = False) -> Llvm:
    """The installation under `prefix`. Raises UsageError with what it lacks."""

    def require(what: str, *patterns: str) -> str:
        if path := _first_file(prefix, *patterns):
            return path
        raise _UnusableError(f"{prefix} has no {what}")

    version, triple = _identify(require("bin/clang", "bin/clang"))
    release = int(version.partition(".")[0])
    if release not in RELEASES:
        raise _UnusableError(f"{prefix} holds release {version}")
    if not (triple.startswith("x86_64-") and "linux" in triple):
        raise _UnusableError(f"{prefix} compiles for {triple}, not x86-64 Linux")
    require("clang-linker-wrapper", "bin/clang-linker-wrapper")
    require("offload packager", "bin/llvm-offload-binary", "bin/clang-offload-packager")
    require("omp.h", f"lib*/clang/{release}/include/omp.h", "include/omp.h")
    openmp_library = require("libomp", *_OPENMP_LIBRARY)
    library = require(
        "shared libLLVM",
        f"lib*/libLLVM.so.{release}*",
        f"lib*/libLLVM-{release}*.so",
        f"../x86_64-linux-gnu/libLLVM.so.{release}*",
    )
    llvm = Llvm(prefix, version, triple, library, openmp_library)
    if fortran and (missing := llvm.missing_for_fortran()):
        raise _UnusableError(f"{prefix} has no {missing}")
    return llvm


@functools.cache
def _identify(clang: str) -> tuple[str, str]:
    try:
        run = subprocess.run(
            [clang, "--version"], stdin=subprocess.DEVNULL, capture_output=True, check=False
        )
    except OSError as error:
        raise _UnusableError(f"{clang} does not run: {error.strerror}") from None
    text = os.fsdecode(run.stdout)
    match = re.search(r"clang version (\d+[.\d]*).*?^Target: (\S+)", text, re.DOTALL | re.MULTILINE)
    if match is None:
        raise _UnusableError(f"{clang} does not print Clang's version")
    return match[1], match[2]


def _first_file(prefix: str, *patterns: str) -> str | None:
    for pattern in patterns:
        for path in sorted(glob.glob(os.path.join(glob.escape(prefix), pattern))):
            if os.path.exists(path):
                return path
    return None
