"""Asking a front end about one side of a source file, again."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property

from tofrom.toolchain.jobs import Job, output_of
from tofrom.toolchain.preprocessed import Preprocessed


class FrontEnd:
    """`job` compiles the user's file. Once a repair has edited `source`, it compiles that."""

    def __init__(self, job: Job, standard_input: bytes | None, scratch: str) -> None:
        self.job = job
        self.standard_input = standard_input
        self.scratch = scratch
        self.edited_job: Job | None = None
        self.lower_for_gpu: Callable[[FrontEnd], object] | None = None  # set under -fopenacc
        # Inside this context, messages about a lowered source come out in the user's words.
        self.wording: Callable[[], AbstractContextManager[None]] = nullcontext

    def follow(self, host: "FrontEnd") -> None:
        """A device's side needs the host's lowering of OpenACC, even if it has no kernel."""
        if host.lower_for_gpu and not self.job.is_flang and self.job.triple != host.job.triple:
            host.lower_for_gpu(self)
        elif host.lower_for_gpu:
            self.use(host.source)

    @cached_property
    def source(self) -> Preprocessed:
        flags = ["-fpreprocess-include-lines"] * self.job.is_flang
        return Preprocessed.parse(self.printed("-E", *flags), fortran=self.job.is_flang)

    @property
    def current_job(self) -> Job:
        return self.edited_job or self.job

    def use(self, source: Preprocessed) -> None:
        """From now on, compile this in the place of the user's file."""
        self.source = source
        name = os.path.join("edited", os.path.basename(self.job.output), self._name())
        self.edited_job = self.job.reading_preprocessed(
            self.scratch_file(name, source.for_compiler())
        )

    def _name(self) -> str:
        """Flang tells the source form by the suffix."""
        return os.path.basename(self.job.input) if self.job.input != "-" else "input.f90"

    def printed(self, action: str, *flags: str) -> bytes:
        """What another action prints, or nothing if it fails."""
        job = self.current_job.without_option("-dependency-file").writing(action, "-")
        return output_of(job.adding(*flags), self.standard_input)

    def write_ir(self, job: Job, path: str) -> bool:
        """Run a variant of the job in silence, and say whether it succeeded."""
        job = job.without("-Werror").without_option("-dependency-file")
        bitcode = output_of(job.writing("-emit-llvm-bc", "-").unoptimized(), self.standard_input)
        if bitcode:
            with open(path, "wb") as file:
                file.write(bitcode)
        return bool(bitcode)

    def scratch_file(self, name: str, content: bytes) -> str:
        path = os.path.join(self.scratch, name)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "wb") as file:
            file.write(content)
        return path
