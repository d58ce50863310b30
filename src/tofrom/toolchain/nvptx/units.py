"""Compiling each source file once more, to IR for the GPU."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from tofrom.errors import Miscompiled, UsageError
from tofrom.toolchain.front_end import FrontEnd
from tofrom.toolchain.jobs import Job, JobFailedError, list_jobs, show
from tofrom.toolchain.llvm import Llvm
from tofrom.toolchain.nvptx import sections
from tofrom.toolchain.nvptx.target import (
    PTX_FEATURE,
    TRIPLE,
    Target,
    choose_target,
    requested_capabilities,
)
from tofrom.toolchain.side import DeviceNotes

EMULATED_ONLY = "TOFROM_OPTIONS=--device=emulated builds for the emulated device alone"

# With debug information, the driver would not optimise the code.
_UNWANTED = re.compile(r"-debug-info-kind=|-dwarf-version=|-gkey-instructions|-discard-value-names")


class GpuUnits:
    """The GPU's front-end jobs, in the order of the host's."""

    def __init__(self, llvm: Llvm, target: Target, command: Sequence[str], scratch: str) -> None:
        self._llvm = llvm
        self._target = target
        self._bitcode = os.path.join(scratch, "gpu-unit.bc")
        words = [w for w in command[1:] if not w.startswith(("-fopenmp-targets=", "-save-temps"))]
        flags = [f"--offload-arch={target.name}", "-nogpulib", "-w"]
        jobs, _ = list_jobs([command[0], *flags, *words], scratch)
        self._jobs = [job for job in jobs if job.is_device and job.makes_code and not job.reads_ir]

    def compile(self, host: FrontEnd, emulated: DeviceNotes) -> sections.GpuUnit | None:
        """The file's GPU code. It needs the IR that this job has written, before our changes."""
        from tofrom.toolchain.faults import rewriting, steps
        from tofrom.toolchain.ir.module import edit_module
        from tofrom.toolchain.nvptx import team_memory

        if not self._jobs:
            return None
        job = self._emitting_ir(self._jobs.pop(0), host.job.output)
        front_end = FrontEnd(job, host.standard_input, host.scratch)
        try:
            front_end.follow(host)
            with host.wording():
                rewriting.emit_device(front_end, host, [])
        except (JobFailedError, Miscompiled):
            show(f"tofrom: that was the build for {self._target.name}; {EMULATED_ONLY}\n")
            raise
        with edit_module(self._llvm.library, self._bitcode) as module:
            team_memory.move_into(module, emulated.team_locals)
            steps.repair_device(module, front_end, DeviceNotes())
        return sections.GpuUnit(self._target.capability, Path(self._bitcode).read_bytes())

    def embed(self, unit: sections.GpuUnit, host_ir: str) -> None:
        """This comes last, since a repair may have the front end write the host's IR anew."""
        from tofrom.toolchain.ir.module import edit_module

        with edit_module(self._llvm.library, host_ir) as module:
            sections.embed(module, unit)

    def _emitting_ir(self, job: Job, host_ir: str) -> Job:
        assert TRIPLE in job.words
        # Clang would take the PTX version from any CUDA toolkit that it finds.
        words = [PTX_FEATURE if re.fullmatch(r"\+ptx\d+", word) else word for word in job.words]
        words[words.index("-fopenmp-host-ir-file-path") + 1] = host_ir
        job = Job(tuple(word for word in words if not _UNWANTED.match(word)))
        return job.without_option("-dependency-file").writing("-emit-llvm-bc", self._bitcode)


def gpu_units(
    llvm: Llvm, arguments: Sequence[str], command: Sequence[str], jobs: list[Job], scratch: str
) -> GpuUnits | None:
    """None unless the user's arguments name an NVIDIA GPU that we can build for."""
    if "--device=emulated" in os.environ.get("TOFROM_OPTIONS", "").split():
        return None
    offloads = any(job.is_device and job.makes_code for job in jobs)
    capabilities = requested_capabilities(arguments) if offloads else []
    if not capabilities:
        return None
    try:
        return GpuUnits(llvm, choose_target(llvm, capabilities), command, scratch)
    except UsageError as obstacle:
        show(f"tofrom: warning: building for the emulated device only: {obstacle}\n")
        return None
