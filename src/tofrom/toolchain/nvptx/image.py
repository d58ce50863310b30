"""Linking a program's GPU code with our device runtime and libdevice, down to PTX."""

import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from tofrom.errors import UsageError
from tofrom.toolchain.ir.module import edit_module
from tofrom.toolchain.llvm import Llvm
from tofrom.toolchain.nvptx import rewrites, team_memory
from tofrom.toolchain.nvptx.sections import GpuUnit
from tofrom.toolchain.nvptx.target import PTX_FEATURE, TRIPLE, Target, tool
from tofrom.toolchain.nvptx.units import EMULATED_ONLY

_RUNTIME_SOURCE = Path(__file__).parents[2] / "nvptx" / "runtime.c"
_RUNTIME_FLAGS = ("-nogpulib", "-ffreestanding", "-O2")
# Of LLVM's OpenMP pass we want only the moving of unshared variables to the stack. The rest
# counts on the insides of LLVM's own device runtime.
_KEEP_TO_THE_STACK = [
    f"-openmp-opt-disable-{part}"
    for part in ("spmdization", "state-machine-rewrite", "folding", "barrier-elimination")
]
# That pass moves up to so many bytes of a function's shared locals to team memory, and leaves the
# rest on the heap. If a kernel then has too much there, we try again with less.
_ROOM_FOR_LOCALS = (48 << 10, 40 << 10, 8 << 10, 0)
_FROM_THE_DRIVER = {"malloc", "free", "vprintf", "__assertfail", "__tofrom_threads"}
_UNDEFINED = re.compile(r"^\.extern (?:\.func\s+(?:\([^)]*\)\s*)?|(?:\.\w+ |\d+ )+)([\w$]+)", re.M)
_CONSTRUCTS = {
    r"__kmpc_copyprivate": "`copyprivate` of a variable with its own assignment",
    r"__kmpc_doacross_": "`ordered` with `depend` or `doacross`",
    r"__kmpc_task(red|_reduction)_modifier": "the `task` modifier of a reduction",
    r"__atomic_": "`atomic` on a type of this size",
    r"_FortranAio": "Fortran input and output",
    r"__cxa_(throw|allocate_exception)": "C++ exceptions",
}
_MOST_NAMES = 8


def link_image(llvm: Llvm, target: Target, units: Sequence[GpuUnit], scratch: str) -> str:
    """Returns the path of the PTX."""
    program, runtime, linked = (os.path.join(scratch, f"gpu-{n}.bc") for n in ("own", "rt", "all"))
    parts = [os.path.join(scratch, f"gpu-{number}.bc") for number in range(len(units))]
    for path, unit in zip(parts, units, strict=True):
        Path(path).write_bytes(unit.bitcode)
    machine = [f"-mcpu={target.name}", f"-mattr={PTX_FEATURE}"]
    _run(tool(llvm, "llvm-link"), *parts, "-o", program)
    with edit_module(llvm.library, program) as module:
        rewrites.prepare(module)
    _compile_runtime(llvm, target, runtime)
    libraries = ["--only-needed", "--internalize", "--suppress-warnings", runtime, target.libdevice]
    libdevice = set(_run(tool(llvm, "llvm-nm"), "--defined-only", "-j", target.libdevice).split())

    for room in _ROOM_FOR_LOCALS:
        passes = "-passes=globaldce,function(sroa),openmp-opt,globaldce"
        limit = f"-openmp-opt-shared-limit={room}"
        _run(tool(llvm, "opt"), passes, *_KEEP_TO_THE_STACK, limit, program, "-o", linked)
        with edit_module(llvm.library, linked) as module:
            rewrites.connect(module, libdevice)
        _run(tool(llvm, "llvm-link"), linked, *libraries, "-o", linked)
        _run(tool(llvm, "opt"), "-O3", "-openmp-opt-disable", *machine, linked, "-o", linked)
        with edit_module(llvm.library, linked) as module:
            rewrites.align_globals(module)
            excess = team_memory.first_excess(module)
        if excess is None:
            break
    else:
        raise UsageError(f"{excess}; {EMULATED_ONLY}")
    ptx = os.path.join(scratch, "gpu.ptx")
    _run(tool(llvm, "llc"), "-O3", *machine, linked, "-o", ptx)
    _refuse_undefined(llvm, Path(ptx).read_text(errors="replace"))
    return ptx


def _compile_runtime(llvm: Llvm, target: Target, output: str) -> None:
    machine = [f"--target={TRIPLE}", f"-march={target.name}", f"--cuda-feature={PTX_FEATURE}"]
    alone = ["--no-default-config", f"--cuda-path={output}.none"]  # from any CUDA toolkit
    source = ["-emit-llvm", "-c", str(_RUNTIME_SOURCE), "-o", output]
    _run(llvm.clang, *machine, *alone, *_RUNTIME_FLAGS, *source)


def _refuse_undefined(llvm: Llvm, ptx: str) -> None:
    symbols = sorted(set(_UNDEFINED.findall(ptx)) - _FROM_THE_DRIVER)
    if not symbols:
        return
    readable = _run(tool(llvm, "llvm-cxxfilt"), *symbols).splitlines()
    names = list(dict.fromkeys(map(_describe, readable)))
    listed = ", ".join(names[:_MOST_NAMES]) + (" and more" if len(names) > _MOST_NAMES else "")
    raise UsageError(
        f"the kernels need what is not available on the GPU: {listed}; {EMULATED_ONLY}"
    )


def _describe(symbol: str) -> str:
    return next((what for start, what in _CONSTRUCTS.items() if re.match(start, symbol)), symbol)


def _run(*words: str) -> str:
    """LLVM's tools give up with a stack dump, of which the user needs only the reason."""
    try:
        run = subprocess.run(
            words, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
        )
    except OSError as error:
        raise UsageError(f"cannot run {words[0]}: {error.strerror}") from None
    if run.returncode != 0:
        reasons = re.findall(r"(?:error|ERROR): (.*)", run.stderr)
        reason = reasons[0] if reasons else f"{os.path.basename(words[0])} failed"
        raise UsageError(f"cannot build the kernels for the GPU: {reason}; {EMULATED_ONLY}")
    return run.stdout
