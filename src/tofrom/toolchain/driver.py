"""Running a compiler's jobs one by one, with our IR step and our runtime between them."""

import enum
import os
import sys
import tempfile
from collections.abc import Sequence

from tofrom.toolchain import fortran_modules, sanitizers
from tofrom.toolchain.arguments import (
    expand_response_files,
    select_target,
    without_gfortran_options,
)
from tofrom.toolchain.front_end import FrontEnd
from tofrom.toolchain.jobs import Job, JobFailedError, list_jobs, run_job, show
from tofrom.toolchain.llvm import Llvm, find_llvm
from tofrom.toolchain.nvptx.units import GpuUnits, gpu_units
from tofrom.toolchain.openacc import flags as openacc_flags
from tofrom.toolchain.side import DeviceNotes, Side

_NO_CHECK = "--no-check"
_DEEP_COPY = "--deep-copy-pointers"
_COUNT_LINES = "--coverage"
_COVERAGE = frozenset({_COUNT_LINES, "-coverage", "-fprofile-arcs", "-ftest-coverage"})


class Language(enum.Enum):
    C = "c"
    CXX = "c++"
    FORTRAN = "fortran"


def run_compiler(language: Language, arguments: Sequence[str], *, check: bool) -> int:
    """Do what Clang or Flang would with these arguments, and return its exit status."""
    llvm = find_llvm(fortran=language is Language.FORTRAN)
    openacc, arguments = openacc_flags.take_from(expand_response_files(arguments))
    ours = {_NO_CHECK, _DEEP_COPY}.intersection(arguments).union([] if check else [_NO_CHECK])
    try:
        with tempfile.TemporaryDirectory(prefix="tofrom-") as scratch:
            theirs = [word for word in arguments if word not in ours]
            if _COVERAGE.intersection(theirs):
                ours.add(_COUNT_LINES)
            if language is Language.FORTRAN:
                theirs = [word for word in theirs if word not in _COVERAGE]
            command = _driver_command(llvm, language, theirs, scratch)
            if openacc:
                command = _for_openacc(llvm, language, command, openacc, scratch)
            jobs, remarks = ([], "") if "-###" in command else list_jobs(command, scratch)
            if any(job.makes_code or job.is_link for job in jobs):
                show(remarks)
                sanitizers.refuse_unusable(jobs, checked=_NO_CHECK not in ours)
                jobs = list(map(sanitizers.on_host_only, jobs))
                gpu = gpu_units(llvm, arguments, command, jobs, scratch)
                _Build(llvm, scratch, gpu, ours, openacc, verbose="-v" in command).run(jobs)
            else:
                run_job(Job(tuple(command)))
    except JobFailedError as failure:
        return failure.status
    return 0


def _driver_command(
    llvm: Llvm, language: Language, arguments: list[str], scratch: str
) -> list[str]:
    """Our flags come first, so that the user's -g0 or -fopenmp-version overrides them."""
    flags, arguments = select_target(llvm, arguments)
    if language is Language.FORTRAN and flags:
        flags.append("-fopenmp-version=52")
    flags += ["-g", "-D__TOFROM__"]
    if sys.stderr.isatty():
        flags.append("-fcolor-diagnostics")
    if language is Language.FORTRAN:
        assert llvm.flang is not None
        arguments = without_gfortran_options(arguments)
        flags += [f"-I{each}" for each in fortran_modules.folders(llvm, arguments, scratch)]
        return [llvm.flang, *flags, *arguments]
    flags += ["-idirafter", str(fortran_modules.INCLUDE_DIRECTORY)]
    mode = ["--driver-mode=g++"] if language is Language.CXX else []
    flags = ["--start-no-unused-arguments", *flags, "--end-no-unused-arguments"]
    return [llvm.clang, *mode, *flags, *arguments]


def _for_openacc(
    llvm: Llvm, language: Language, command: list[str], request: openacc_flags.Request, scratch: str
) -> list[str]:
    fortran = language is Language.FORTRAN
    modules = [f"-I{fortran_modules.openacc_folder(llvm, scratch)}"] if fortran else []
    command = [command[0], *modules, *command[1:]]
    return openacc_flags.for_preprocessing(command, request, fortran=fortran)


class _Build:
    """One compiler command in progress."""

    def __init__(
        self,
        llvm: Llvm,
        scratch: str,
        gpu: GpuUnits | None,
        ours: set[str],
        openacc: openacc_flags.Request | None,
        *,
        verbose: bool,
    ) -> None:
        self._openacc = openacc
        self._gpu = gpu
        self._llvm = llvm
        self._scratch = scratch
        self._check = _NO_CHECK not in ours
        self._follows_pointers = _DEEP_COPY in ours
        self._counts_lines = _COUNT_LINES in ours
        self._object_file = ""  # that the jobs in hand lead to, if the user gets it
        self._verbose = verbose
        self._standard_input: bytes | None = None
        self._front_ends: dict[str, FrontEnd] = {}  # by the IR file that each wrote
        self._notes = DeviceNotes()

    def run(self, jobs: list[Job]) -> None:
        if any(job.is_front_end and job.input == "-" for job in jobs):
            self._standard_input = sys.stdin.buffer.read()  # each side reads it again
        intermediates = {job.input for job in jobs if job.reads_ir}
        for number, job in enumerate(jobs):
            if self._counts_lines:
                job = self._with_coverage(job, jobs[number:], intermediates)
            if job.is_link:
                self._link(job)
            elif not job.makes_code:
                self._run(job)
            elif job.reads_ir:
                self._compile_ir(job)
            elif job.output in intermediates:
                self._emit_ir(job)
            else:
                path = os.path.join(self._scratch, f"job-{number}.bc")
                self._emit_ir(job.writing("-emit-llvm-bc", path))
                self._compile_ir(job.without_option("-dependency-file").reading_ir(path))

    def _with_coverage(self, job: Job, rest: list[Job], intermediates: set[str]) -> Job:
        from tofrom.toolchain import coverage

        outputs = (each.output for each in rest if each.makes_code and not each.is_device)
        output = next((each for each in outputs if each not in intermediates), "")
        self._object_file = "" if output.startswith(self._scratch) else output
        return (
            coverage.with_library(job, self._llvm) if job.is_link else coverage.with_own_files(job)
        )

    def _emit_ir(self, job: Job) -> None:
        from tofrom.toolchain.faults import rewriting

        self._announce(job.unoptimized())
        front_end = self._front_ends[job.output] = FrontEnd(
            job, self._standard_input, self._scratch
        )
        if host := self._front_ends.get(job.host_ir):
            front_end.follow(host)
            with host.wording():
                return rewriting.emit_device(front_end, host, self._notes.repairs)
        self._notes = DeviceNotes()
        if self._openacc is not None:
            from tofrom.toolchain.openacc.lowering import lower

            lower(front_end, self._openacc)
        with front_end.wording():
            return rewriting.emit_host(front_end, self._notes)

    def _compile_ir(self, job: Job) -> None:
        if front_end := self._front_ends.pop(job.input, None):
            source_job = front_end.job
            gpu = None if source_job.is_device else self._gpu
            unit = gpu.compile(front_end, self._notes) if gpu else None
            self._step(front_end)
            if gpu and unit:
                gpu.embed(unit, source_job.output)
            if self._counts_lines:
                from tofrom.toolchain import coverage

                coverage.prepare(self._llvm, source_job, self._object_file)
            if self._check and not job.is_flang:
                job = job.adding("-Wno-pass-failed")  # a checked `simd` loop may stay scalar
        self._run(job)

    def _step(self, front_end: FrontEnd) -> None:
        from tofrom.toolchain.step import rewrite

        source_job = front_end.job
        side = Side(
            device=source_job.is_device,
            fortran=source_job.is_flang,
            # Lines are counted after our step, whose inlining and copies of loops would lose some.
            optimized=source_job.optimizes and not self._counts_lines,
            checked=self._check,
            follows_pointers=self._follows_pointers,
        )
        rewrite(self._llvm, front_end, side, self._notes)
        while self._notes.warnings:
            from tofrom.report.compiler_faults import blame_compiler

            blame_compiler(self._notes.warnings.pop(0), "warning")

    def _link(self, job: Job) -> None:
        from tofrom.toolchain.link import refuse_other_releases, with_runtime
        from tofrom.toolchain.nvptx.link import with_gpu_image

        job = with_runtime(job, self._llvm, self._scratch)
        if self._openacc:
            job = openacc_flags.with_atomics(job, self._llvm)
        try:
            self._run(job, scratch=self._scratch)  # a link that fails leaves its temporary files
        except JobFailedError as failure:
            refuse_other_releases(failure.messages)
            raise
        if again := with_gpu_image(job, self._llvm, self._scratch):
            self._run(again)

    def _run(self, job: Job, scratch: str | None = None) -> None:
        self._announce(job)
        run_job(job, self._standard_input, scratch)

    def _announce(self, job: Job) -> None:
        if self._verbose:
            show(f"{job}\n")
