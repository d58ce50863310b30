"""Adding the GPU image to a program or shared library."""

import contextlib
import os
from pathlib import Path

from tofrom.toolchain.jobs import Job, run_job
from tofrom.toolchain.llvm import Llvm
from tofrom.toolchain.nvptx.sections import units_in

_REGISTRATION = Path(__file__).parents[2] / "nvptx" / "host" / "registration.c"
_WRAPPED = ("--wrap=__tgt_register_lib", "--wrap=__tgt_unregister_lib")


def with_gpu_image(job: Job, llvm: Llvm, scratch: str) -> Job | None:
    """The job to run again, if what this one has linked holds GPU code.

    Only after a first link is it known which members of static libraries take part.
    """
    units = units_in(job.output) if job.is_linker_wrapper and "-r" not in job.words else []
    if not units:
        return None
    from tofrom.toolchain.nvptx.image import link_image
    from tofrom.toolchain.nvptx.target import choose_target

    with contextlib.suppress(OSError):
        os.remove(job.output)  # a build tool must not take it for finished if we fail
    target = choose_target(llvm, [max(unit.capability for unit in units)])
    ptx, output = link_image(llvm, target, units, scratch), os.path.join(scratch, "gpu-image.o")
    compiler = (llvm.clang, "-cc1", "-triple", llvm.triple, "-emit-obj", "-std=c23")
    placement = ("-mrelocation-model", "pic", "-pic-level", "2")
    source = (f"--embed-dir={os.path.dirname(ptx)}", str(_REGISTRATION))
    run_job(Job((*compiler, *placement, "-o", output, *source)))
    at = job.words.index("-o") + 2
    return Job((*job.words[:at], output, *_WRAPPED, *job.words[at:]))
