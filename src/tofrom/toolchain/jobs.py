"""The commands that a compiler driver would run, as `-###` lists them."""

import os
import re
import signal
import subprocess
import sys
from collections.abc import Sequence
from typing import NamedTuple

from tofrom.errors import UsageError

_WORD = r'"(?:\\.|[^"\\])*"'
_JOB = re.compile(rf"^(?: {_WORD})+\n", re.MULTILINE | re.DOTALL)
_BANNER = re.compile(
    r"(.* )?(clang|flang|flang-new) version |(Target|Thread model|InstalledDir|Build config): "
    r"|(System |User )?[Cc]onfiguration file"
)
# A checked `simd` loop may stay scalar. The last two are no errors, as Flang goes on, and
# faults/sections.py deals with the stride.
_FLANG_NOISE = re.compile(
    rb"^.*(OpenMP support for version \d+ in flang is still inc"
    rb"|error: LLVM Translation failed for operation|loop not vectorized: the optimizer was unable"
    rb"|loc.*: (stride cannot be specified on an|zero sized) array section).*\n",
    re.M,
)
_CODE_ACTIONS = ("-emit-obj", "-S", "-emit-llvm-bc", "-emit-llvm")
# Flang has no -disable-llvm-passes; this makes it skip every optional pass.
_FLANG_SKIPS_PASSES = ("-mllvm", "-opt-bisect-limit=0", "-mllvm", "-opt-bisect-verbose=false")


class JobFailedError(Exception):
    """A command failed, and has already said why. `messages` holds that, for Flang or a link."""

    def __init__(self, status: int, messages: str = "") -> None:
        super().__init__(status)
        self.status = status
        self.messages = messages


class Job(NamedTuple):
    """One command. A front-end job ends in `-o OUTPUT -x LANGUAGE INPUT`."""

    words: tuple[str, ...]

    @property
    def is_flang(self) -> bool:
        return self.words[1:2] == ("-fc1",)

    @property
    def is_front_end(self) -> bool:
        return self.is_flang or self.words[1:2] == ("-cc1",)

    @property
    def is_device(self) -> bool:
        return "-fopenmp-is-target-device" in self.words

    @property
    def is_linker_wrapper(self) -> bool:
        return "linker-wrapper" in os.path.basename(self.words[0])

    @property
    def is_link(self) -> bool:
        return self.is_linker_wrapper or "--eh-frame-hdr" in self.words

    @property
    def makes_code(self) -> bool:
        return self.is_front_end and any(action in self.words for action in _CODE_ACTIONS)

    @property
    def reads_ir(self) -> bool:
        return self.is_front_end and self.words[-3:-1] == ("-x", "ir")

    @property
    def optimizes(self) -> bool:
        levels = [word for word in self.words if re.fullmatch(r"-O(\d|s|z|g|fast)?", word)]
        return bool(levels) and levels[-1] != "-O0"

    @property
    def input(self) -> str:
        return self.words[-1]

    @property
    def output(self) -> str:
        return self.words[self.words.index("-o") + 1] if "-o" in self.words else ""

    @property
    def triple(self) -> str:
        return self.words[self.words.index("-triple") + 1]

    @property
    def host_ir(self) -> str:
        """For the device's side: the file in which the host's front end left its IR."""
        option = "-fopenmp-host-ir-file-path"
        return self.words[self.words.index(option) + 1] if option in self.words else ""

    def adding(self, *flags: str) -> "Job":
        return Job((*self.words[:2], *flags, *self.words[2:]))

    def without(self, *flags: str) -> "Job":
        return Job(tuple(word for word in self.words if word not in flags))

    def without_option(self, option: str) -> "Job":
        """Drop an option together with the value that follows it."""
        if option not in self.words:
            return self
        at = self.words.index(option)
        return Job(self.words[:at] + self.words[at + 2 :]).without_option(option)

    def writing(self, action: str, output: str) -> "Job":
        """The same front-end job with another kind of output."""
        job = self.without(*_CODE_ACTIONS, "-emit-llvm-uselists").without_option("-o")
        return job.adding(action, "-o", output)

    def unoptimized(self) -> "Job":
        """With the value names too, which tell the compiler's own variables apart."""
        if self.is_flang:
            return self.adding(*_FLANG_SKIPS_PASSES)
        return self.without("-discard-value-names").adding("-disable-llvm-passes")

    def reading_ir(self, path: str) -> "Job":
        return Job((*self.words[:-3], "-x", "ir", path))

    def reading_preprocessed(self, path: str) -> "Job":
        """The same front-end job on a text that -E has printed."""
        if self.is_flang:
            head = self.without("-cpp").words[:-3]
            return Job((*head, "-nocpp", "-ffixed-line-length=0", *self.words[-3:-1], path))
        job = self.without("-Werror")
        for option in ("-include", "-include-pch", "-imacros", "-dependency-file"):
            job = job.without_option(option)
        language = "c++-cpp-output" if "c++" in self.words[-2] else "cpp-output"
        # Debug information would otherwise name the scratch file.
        renaming = f"-fdebug-prefix-map={path}={self.input}"
        return Job((*job.words[:-3], "-w", renaming, "-x", language, path))

    def __str__(self) -> str:
        """As the driver prints it under -v; CMake reads these lines."""
        rest = [_quote(word) if re.search(r'[ "\\$]', word) else word for word in self.words[1:]]
        return " ".join(["", _quote(self.words[0]), *rest])


def list_jobs(command: Sequence[str], scratch: str) -> tuple[list[Job], str]:
    """The driver's jobs, with their temporary files in `scratch`, and what else it printed."""
    environment = {**os.environ, "TMPDIR": scratch}
    run = _start([command[0], "-###", *command[1:]], None, subprocess.PIPE, environment)
    text = os.fsdecode(run.stderr)
    lines = _JOB.sub("", text).splitlines(keepends=True)
    if "-v" not in command:
        lines = [line for line in lines if not _BANNER.match(line)]
    remarks = "".join(line for line in lines if line != " (in-process)\n")
    if run.returncode != 0:
        show(remarks + (_last_words(run) if run.returncode < 0 else ""))
        raise JobFailedError(max(run.returncode, 1))
    return [
        Job(tuple(map(_unquote, re.findall(_WORD, job)))) for job in _JOB.findall(text)
    ], remarks


def run_job(job: Job, standard_input: bytes | None = None, scratch: str | None = None) -> None:
    """Run a job, letting its diagnostics through."""
    failure, messages = attempt(job, standard_input, scratch)
    show(messages)
    if failure:
        raise failure


def attempt(
    job: Job, standard_input: bytes | None, scratch: str | None = None
) -> tuple[JobFailedError | None, str]:
    """Run a job. What Clang says of the user's own text is let through, and the rest returned."""
    is_flang = os.path.basename(job.words[0]).startswith("flang")
    environment = {**os.environ, "TMPDIR": scratch} if scratch else None
    is_edited = job.is_front_end and job.words[-2].endswith("cpp-output")
    stderr = subprocess.PIPE if is_flang or job.is_link or is_edited else None
    run = _start(job.words, standard_input, None, environment, stderr)
    messages = os.fsdecode(_FLANG_NOISE.sub(b"", run.stderr or b""))
    if run.returncode < 0:
        messages += _last_words(run)
    return JobFailedError(max(run.returncode, 1), messages) if run.returncode else None, messages


def output_of(job: Job, standard_input: bytes | None = None) -> bytes:
    """What a job prints, or nothing if it fails."""
    run = _start(job.words, standard_input, subprocess.PIPE, None)
    return run.stdout if run.returncode == 0 else b""


def show(text: str) -> None:
    sys.stderr.write(os.fsencode(text).decode(errors="replace"))
    sys.stderr.flush()


def _start(
    words: Sequence[str],
    standard_input: bytes | None,
    stdout: int | None,
    environment: dict[str, str] | None,
    stderr: int | None = subprocess.PIPE,
) -> subprocess.CompletedProcess[bytes]:
    # We find Clang without PATH, but it looks only there for the system's linker.
    environment = dict(environment or os.environ)
    environment["PATH"] = os.pathsep.join(filter(None, [environment.get("PATH"), os.defpath]))
    try:
        return subprocess.run(
            words, input=standard_input, stdout=stdout, stderr=stderr, env=environment, check=False
        )
    except OSError as error:
        raise UsageError(f"cannot run {words[0]}: {error.strerror}") from None


def _last_words(run: subprocess.CompletedProcess[bytes]) -> str:
    return f"tofrom: {os.path.basename(run.args[0])} died: {signal.strsignal(-run.returncode)}\n"


def _quote(word: str) -> str:
    return '"' + re.sub(r'(["\\$])', r"\\\1", word) + '"'


def _unquote(word: str) -> str:
    return re.sub(r"\\(.)", r"\1", word[1:-1])
