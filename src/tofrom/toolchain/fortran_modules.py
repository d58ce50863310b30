"""The modules that tofrom-fortran supplies. Each is built on first use, and kept in a cache."""

import hashlib
import os
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from tofrom.errors import UsageError
from tofrom.toolchain.llvm import Llvm

INCLUDE_DIRECTORY = Path(__file__).parents[1] / "include"

_FLANGS_MODULE = b"!mod$"


def folders(llvm: Llvm, arguments: Sequence[str], scratch: str) -> list[str]:
    """Where to look for modules and included files, before the user's own folders."""
    source = INCLUDE_DIRECTORY / "tofrom.f90"
    found = [_cached(llvm, [source], scratch, lambda folder: compile_in(folder, llvm, [source]))]
    searched = _include_folders(arguments)
    header = next((each / "mpif.h" for each in searched if (each / "mpif.h").is_file()), None)
    if header and not any(_is_flangs(each / "mpi.mod") for each in searched):
        from tofrom.toolchain import fortran_mpi

        inputs = [Path(fortran_mpi.__file__), *sorted(header.parent.glob("mpi*.h"))]
        found.append(
            _cached(llvm, inputs, scratch, lambda to: fortran_mpi.build(to, llvm, header, searched))
        )
    return found


def openacc_folder(llvm: Llvm, scratch: str) -> str:
    from tofrom.toolchain.openacc import modules

    return _cached(llvm, [Path(modules.__file__)], scratch, lambda to: modules.build(to, llvm))


def _include_folders(arguments: Sequence[str]) -> list[Path]:
    pairs = zip(["", *arguments], arguments, strict=False)
    named = (word if last == "-I" else word[2:] * word.startswith("-I") for last, word in pairs)
    return [Path(each).absolute() for each in named if each]


def _is_flangs(module: Path) -> bool:
    try:
        with module.open("rb") as file:
            return _FLANGS_MODULE in file.read(16)
    except OSError:
        return False


def _cached(llvm: Llvm, inputs: list[Path], scratch: str, build: Callable[[Path], None]) -> str:
    """Compilers that run at once may each build it; the first to finish wins."""
    assert llvm.flang is not None
    stamps = [(str(each), each.stat().st_mtime_ns) for each in [Path(llvm.flang), *inputs]]
    name = hashlib.sha256(repr(stamps).encode()).hexdigest()[:16]
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    folder = Path(home, "tofrom", "modules", name)
    if folder.is_dir():
        return str(folder)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        draft = tempfile.TemporaryDirectory(dir=folder.parent, ignore_cleanup_errors=True)
    except OSError:  # the home may be read-only
        folder, draft = Path(scratch, name), tempfile.TemporaryDirectory(dir=scratch)
    with draft:
        built = Path(draft.name, name)
        built.mkdir()
        build(built)
        try:
            built.rename(folder)
        except OSError:
            if not folder.is_dir():
                raise
    return str(folder)


def compile_in(folder: Path, llvm: Llvm, words: Sequence[str | Path]) -> None:
    """Write the modules of some sources."""
    assert llvm.flang is not None
    command = [llvm.flang, "-fsyntax-only", "-w", *words]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if run.returncode:
        errors = [line for line in run.stderr.splitlines() if "error" in line]
        raise UsageError(f"Flang cannot build a module from {words[-1]}: {' '.join(errors[:2])}")
