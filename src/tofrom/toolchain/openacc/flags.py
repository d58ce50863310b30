"""The options with which projects ask their own compilers for OpenACC."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tofrom.errors import UnsupportedError
from tofrom.source.directives import directives_in
from tofrom.source.files import source_file
from tofrom.source.tokens import OPENACC, lex_family
from tofrom.toolchain.jobs import Job, output_of
from tofrom.toolchain.llvm import Llvm

VERSION = 202211

_ON = re.compile(r"-fopenacc$|-acc(=.*)?$|-ta[=:].*")
_OFF = re.compile(r"-fno-openacc$|-noacc$")
_FAST = re.compile(r"-fast(sse)?$")
_TUNING = re.compile(
    rf"{_FAST.pattern}|-gpu=|-M(no)?((neg)?info|ipa|list|fma)(=|$)|-fopenacc-dim=|-foffload(-options)?="
)
_NVIDIA_OPENMP = re.compile(r"-mp(=|$)")
_OPENMP = re.compile(r"-f(no-)?openmp|-mp(=|$)")
_SHARED_MEMORY = ("managed", "unified", "mem:managed", "mem:unified")


class Request(NamedTuple):
    """The commands always turn OpenMP on. `with_openmp` says whether the user has asked for it."""

    with_openmp: bool


def take_from(arguments: Sequence[str]) -> tuple[Request | None, list[str]]:
    """Returns the arguments as Clang and Flang would have them."""
    switches = [word for word in arguments if _ON.match(word) or _OFF.match(word)]
    if not switches:
        return None, list(arguments)
    kept = [
        word
        for word in arguments
        if word not in switches and not _TUNING.match(word) and not _NVIDIA_OPENMP.match(word)
    ]
    if _OFF.match(switches[-1]):
        return None, kept
    settings = [
        setting
        for word in arguments
        if word.startswith(("-gpu=", "-ta"))
        for setting in word.partition("=")[2].removeprefix("tesla:").split(",")
    ]
    added = [f"-D_OPENACC={VERSION}", *["-O2"] * any(map(_FAST.match, arguments))]
    added += [f"--offload-arch=sm_{each[2:]}" for each in settings if re.fullmatch(r"cc\d+", each)]
    added += ["-fopenmp-force-usm"] * any(each in _SHARED_MEMORY for each in settings)
    if any(word.startswith(("-save-temps", "--save-temps")) for word in kept):
        raise UnsupportedError("-save-temps is not supported with OpenACC; leave it out")
    asked = [word for word in arguments if _OPENMP.match(word)]
    with_openmp = bool(asked) and asked[-1] != "-fno-openmp"
    return Request(with_openmp), [*added, *(word for word in kept if word != "-fno-openmp")]


def for_preprocessing(command: list[str], request: Request, *, fortran: bool) -> list[str]:
    """Build tools may compile the output of -E, where Flang would leave the directives out."""
    if not {"-E", "-M", "-MM"}.intersection(command):
        return command
    kept = [word for word in command if request.with_openmp or not word.startswith("-fopenmp")]
    return [*kept, "-fopenacc"] if fortran else kept


def with_atomics(link: Job, llvm: Llvm) -> Job:
    """Clang's code for a reduction of complex or long numbers calls libatomic."""
    path = output_of(Job((llvm.clang, "-print-file-name=libatomic.so"))).strip()
    if not path.startswith(b"/") or "-r" in link.words:
        return link
    return Job((*link.words, "--as-needed", "-latomic"))


def wanted_by(source: Path, flags: Sequence[str]) -> list[str]:
    """For `tofrom run`, which builds a source with OpenACC if that is its only way to offload."""
    file = source_file(str(source))
    if any(_ON.match(word) or _OFF.match(word) for word in flags):
        return []
    has_directives = any(lex_family(file, OPENACC)) or b'_Pragma("acc ' in file.content
    if not has_directives or any(each.name.startswith("target") for each in directives_in(file)):
        return []
    return ["-fopenacc", "-fopenmp"]
