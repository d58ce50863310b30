"""A user's compiler command line: response files, our own option, and the offload target."""

import os
import re
from collections.abc import Iterator, Sequence

from tofrom.errors import UsageError
from tofrom.toolchain.llvm import Llvm

_RESPONSE_DEPTH = 20
_RESPONSE_WORD = re.compile(r"""(?:\\.|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[^\s\\])+""", re.DOTALL)
_RESPONSE_QUOTING = re.compile(r"""\\(.)|"((?:\\.|[^"\\])*)"|'((?:\\.|[^'\\])*)'""", re.DOTALL)

# A project's own choice of GPU, and of the runtime that goes with it.
_GPU_OPTION = re.compile(
    r"--(no-)?offload-arch=|--offload-targets=|-fopenmp-targets=|--cuda-(gpu-arch|path)="
    r"|--(rocm|hip)-(device-lib-)?path=|--libomptarget-\w+-bc-path=|-f(no-)?offload-lto"
    r"|-f(no-)?openmp-(target-jit|cuda-mode|target-debug)|-nogpu(lib|inc)$|--no-offloadlib$"
)
_GPU_OPTION_WITH_VALUE = re.compile(
    r"-Xopenmp-target(=|$)|-Xoffload-(linker|compiler)-?(nvptx|amdgcn)"
    r"|-Xarch_(sm_|gfx|nvptx|amdgcn)|-Xcuda-(ptxas|fatbinary)$|--offload-arch$"
)
# CMake tries -openmp on Flang. It seems to work, as we add -fopenmp, but it means `-o penmp`.
_OTHER_OPENMP_SWITCH = re.compile(r"-fopenmp=|-openmp$")
# What Debian's mpif90 for MPICH adds, and Flang refuses.
_GFORTRAN_OPTION = re.compile(
    r"-fallow-(invalid-boz|argument-mismatch)$|-fstack-protector|-f(file|debug)-prefix-map="
)
_OPTIONS_WITH_VALUE = frozenset({"-o", "-Xlinker", "-Xclang", "-Xflang", "-mllvm", "-MF", "-MT"})


def expand_response_files(arguments: Sequence[str], depth: int = 0) -> list[str]:
    """Replace each @FILE by its words. Like Clang, leave one that names no file alone."""
    expanded = []
    for argument in arguments:
        if not (argument.startswith("@") and os.path.isfile(argument[1:])):
            expanded.append(argument)
        elif depth == _RESPONSE_DEPTH:
            raise UsageError(f"response file {argument[1:]} includes itself")
        else:
            expanded += expand_response_files(_read_response_file(argument[1:]), depth + 1)
    return expanded


def _read_response_file(path: str) -> list[str]:
    def unquote(match: re.Match[str]) -> str:
        return match[1] or re.sub(r"\\(.)", r"\1", match[2] or match[3] or "", flags=re.DOTALL)

    try:
        with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
            text = file.read()
    except OSError as error:
        raise UsageError(f"cannot read response file {path}: {error.strerror}") from None
    if "\0" in text:
        raise UsageError(f"response file {path} is not text")
    return [_RESPONSE_QUOTING.sub(unquote, word) for word in _RESPONSE_WORD.findall(text)]


def select_target(llvm: Llvm, arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """The flags that choose the device, and the user's arguments without their own choice."""
    switches = [word for word in arguments if word in ("-fopenmp", "-fno-openmp")]
    kept = list(_without_gpu_options(arguments))
    if switches[-1:] == ["-fno-openmp"]:
        return [], kept
    return ["-fopenmp", f"-fopenmp-targets={llvm.triple}"], kept


def without_gfortran_options(arguments: Sequence[str]) -> list[str]:
    return [word for word in arguments if not _GFORTRAN_OPTION.match(word)]


def _without_gpu_options(arguments: Sequence[str]) -> Iterator[str]:
    words = iter(arguments)
    for word in words:
        if word in _OPTIONS_WITH_VALUE:
            yield word
            if (value := next(words, None)) is not None:
                yield value
        elif _GPU_OPTION_WITH_VALUE.match(word):
            next(words, None)
        elif not _GPU_OPTION.match(word) and not _OTHER_OPENMP_SWITCH.match(word):
            yield word
