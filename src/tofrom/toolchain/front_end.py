"""Asking a front end about one side of a source file, again."""

import os
from typing import NamedTuple

from tofrom.toolchain.jobs import Job, output_of


class FrontEnd(NamedTuple):
    """`job` has written its IR."""

    job: Job
    standard_input: bytes | None
    scratch: str

    def printed(self, action: str, *flags: str) -> bytes:
        """What another action prints, or nothing if it fails."""
        job = self.job.without_option("-dependency-file").writing(action, "-").adding(*flags)
        return output_of(job, self.standard_input)

    def reading(self, path: str) -> "FrontEnd":
        """The same job on another file of the same language."""
        return self._replace(job=Job((*self.job.words[:-1], path)))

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
