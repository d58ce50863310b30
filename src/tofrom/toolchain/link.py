"""Linking against our runtime in the place of libomptarget."""

import os
import re
import sys

from tofrom.errors import UsageError
from tofrom.native import LIBRARY_DIRECTORY, RUNTIME_LIBRARY
from tofrom.toolchain import sanitizers
from tofrom.toolchain.interpreter import libpython
from tofrom.toolchain.jobs import Job, run_job
from tofrom.toolchain.llvm import Llvm, find_symbolizer

_LIBOMPTARGET = re.compile(
    r"-lomptarget(\.devicertl)?$|(.*/)?libomptarget\.(so[.\d]*|devicertl\.a)$"
)
_MISSING_HOOK = re.compile(r"undefined (?:reference to|symbol:) \W?((?:__tofrom|tofrom_acc)_\w+)")


def with_runtime(job: Job, llvm: Llvm, scratch: str) -> Job:
    """Rewrite a link job. The linker wrapper passes libraries and rpaths on to the image."""
    words = [word for word in job.words if not _LIBOMPTARGET.match(word)]
    if "-r" in words:
        return Job(tuple(words))
    if "-static" in words:
        raise UsageError("the runtime is a shared library, so -static cannot work; leave it out")
    if not os.path.exists(RUNTIME_LIBRARY):
        raise UsageError(f"{RUNTIME_LIBRARY} is missing; install tofrom again to build it")
    _require_compiler_runtimes(words, llvm)
    paths = _baked_paths(llvm)
    source = _definitions_of(paths) + sanitizers.LEAK_SUPPRESSIONS * sanitizers.is_linked(words)
    words = sanitizers.hidden_from_image(words, scratch)
    ours = [_compile(source, llvm, scratch)]
    ours += [f"--export-dynamic-symbol={name}" for name in paths]
    # First in load order, so that our omp_* device routines win over libomp's.
    ours += ["--no-as-needed", RUNTIME_LIBRARY, llvm.openmp_library]
    ours += ["-rpath", LIBRARY_DIRECTORY, "-rpath", os.path.dirname(llvm.openmp_library)]
    if "-conda-" in llvm.triple:
        # The runtime was built against the system's glibc, which may be newer than the sysroot's.
        ours.append("--allow-shlib-undefined")
    at = words.index("-o") + 2
    words[at:at] = ours
    if job.is_linker_wrapper and llvm.release >= 20:
        words.insert(1, _image_options(scratch))
    if job.is_linker_wrapper and llvm.release == 20:
        # It asks for LTO, which the image has no bitcode for and the linker may have no plugin for.
        words.insert(1, "--device-compiler=-fno-lto")
    return Job(tuple(words))


def refuse_other_releases(linker_errors: str) -> None:
    """An object from another release may call a hook that this one lacks."""
    if missing := _MISSING_HOOK.search(linker_errors):
        raise UsageError(
            f"an object file that needs {missing[1]} was built by another release of tofrom; "
            "rebuild all the program's files"
        )


def _require_compiler_runtimes(words: list[str], llvm: Llvm) -> None:
    for word in words:
        name = os.path.basename(word)
        if name.startswith("libclang_rt.") and os.path.isabs(word) and not os.path.exists(word):
            raise UsageError(
                f"coverage and sanitizers need LLVM's {name}; install Debian's "
                f"libclang-rt-{llvm.release}-dev, or conda-forge's compiler-rt"
            )


def _image_options(scratch: str) -> str:
    """Keep the device from loading every library of the host's, MPI for one.

    Only a configuration file can put a linker option ahead of the libraries.
    """
    path = os.path.join(scratch, "image.cfg")
    with open(path, "w") as file:
        file.write("-Wl,--as-needed\n")
    return f"--device-compiler=--config={path}"


def _baked_paths(llvm: Llvm) -> dict[str, str]:
    """What the runtime needs to know when the program is started without `tofrom run`."""
    return {
        "__tofrom_python": sys.executable,
        "__tofrom_libpython": libpython(),
        "__tofrom_symbolizer": llvm.symbolizer or find_symbolizer() or "",
    }


def _definitions_of(strings: dict[str, str]) -> str:
    source = ""
    for name, text in strings.items():
        escaped = "".join(f"\\{byte:03o}" for byte in os.fsencode(text))
        source += f'__attribute__((weak)) const char {name}[] = "{escaped}";\n'
    return source


def _compile(source: str, llvm: Llvm, scratch: str) -> str:
    output = os.path.join(scratch, "tofrom-paths.o")
    command = (llvm.clang, "-cc1", "-triple", llvm.triple, "-emit-obj", "-o", output)
    run_job(Job((*command, "-x", "c", "-")), source.encode())
    return output
