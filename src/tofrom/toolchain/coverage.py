"""`--coverage`: gcov's counts for both sides of a file, in Fortran too."""

import os
import re

from tofrom.toolchain.ir.api import api, pointers
from tofrom.toolchain.ir.module import Module, edit_module
from tofrom.toolchain.jobs import Job, output_of, run_job
from tofrom.toolchain.llvm import Llvm
from tofrom.toolchain.side import KERNEL_PREFIX

_NOTES, _DATA = "-coverage-notes-file=", "-coverage-data-file="
_FOR_MANY_THREADS = "-fprofile-update=atomic"
# Flang's outlined functions have no line, which would corrupt the notes unless they are marked as
# the compiler's own. LLVM's C API cannot do that, so it is done in the printed IR.
_WITHOUT_LINE = re.compile(rb"(= distinct !DISubprogram\()(?!.*\b(line|flags): )")


def with_own_files(job: Job) -> Job:
    """Clang gives both sides the same names, so the host's notes would replace the device's."""
    if not job.is_device:
        return job
    words = [
        "{}.device{}".format(*os.path.splitext(word)) if word.startswith((_NOTES, _DATA)) else word
        for word in job.words
    ]
    return Job(tuple(words)).adding(_FOR_MANY_THREADS) if words != list(job.words) else job


def prepare(llvm: Llvm, source_job: Job, object_file: str) -> None:
    """For the IR that the job has written. Without an object file, the notes go by the source."""
    path = source_job.output
    stem = os.path.splitext(object_file or os.path.basename(source_job.input))[0]
    stem = os.path.abspath(f"{stem}.device" if source_job.is_device else stem)
    with edit_module(llvm.library, path) as module:
        if source_job.is_device:
            _show_short_kernels(module)
        if source_job.is_flang:
            _name_files(module, f"{stem}.gcno", f"{stem}.gcda")
    if source_job.is_flang:  # which has no such option, so Clang adds the counters
        flags = (f"{_NOTES}{stem}.gcno", f"{_DATA}{stem}.gcda", _FOR_MANY_THREADS, "-w")
        clang = (llvm.clang, "-cc1", "-triple", llvm.triple)
        printing = ("-emit-llvm", "-disable-llvm-passes", "-w", "-o", "-", "-x", "ir", path)
        text = _WITHOUT_LINE.sub(rb"\1flags: DIFlagArtificial, ", output_of(Job(clang + printing)))
        run_job(Job((*clang, "-emit-llvm-bc", *flags, "-o", path, "-x", "ir", "-")), text)


def with_library(job: Job, llvm: Llvm) -> Job:
    """Flang does not add it to a link. Clang knows where it is."""
    if any("libclang_rt.profile" in word for word in job.words):
        return job
    trial = Job((llvm.clang, "-print-runtime-dir"))
    folder = os.fsdecode(output_of(trial)).strip()
    choices = (
        os.path.join(folder, "libclang_rt.profile.a"),
        os.path.join(os.path.dirname(folder), "linux", "libclang_rt.profile-x86_64.a"),
    )
    at = job.words.index("-lc")
    library = next(filter(os.path.exists, choices), choices[0])
    return Job((*job.words[:at], library, *job.words[at:]))


def _show_short_kernels(module: Module) -> None:
    """gcov skips the first line of a function that the compiler made, until it has met another.

    So a kernel of one line would not be listed. It now begins at its directive's line.
    """
    for function in module.definitions():
        scope, line = api.GetSubprogram(function), function.line
        if not (scope and function.name.startswith(KERNEL_PREFIX)):
            continue
        instructions = function.instructions()
        if function.name.endswith("_debug__") and {e.line for e in instructions} <= {0, line}:
            directive = function.name.rpartition("_l")[2].partition("_")[0]
            place = api.DIBuilderCreateDebugLocation(module.context, int(directive), 1, scope, 0)
            api.InstructionSetDebugLoc(instructions[0], place)


def _name_files(module: Module, *paths: str) -> None:
    units = pointers([0] * api.GetNamedMetadataNumOperands(module.handle, b"llvm.dbg.cu"))
    api.GetNamedMetadataOperands(module.handle, b"llvm.dbg.cu", units)
    names = [api.MDStringInContext(module.context, e, len(e)) for e in map(os.fsencode, paths)]
    for unit in units:
        node = api.MDNodeInContext(module.context, pointers([*names, unit or 0]), len(names) + 1)
        api.AddNamedMetadataOperand(module.handle, b"llvm.gcov", node)
