"""`-fsanitize=`: for the host's code alone, as with a GPU."""

import os
import re
from collections.abc import Sequence

from tofrom.errors import UnsupportedError
from tofrom.toolchain.jobs import Job

_OPTION = re.compile(r"-f(no-)?sanitize")
_RUNTIME = re.compile(r".*/libclang_rt\.(\w*san\w*)[^/]*\.a$")
# These take over malloc and free, where the checks learn that a host object has ended.
_OWN_HEAP = {"address", "leak"}
# These need the addresses at which a device's memory lies, or every library built with them.
_IMPOSSIBLE = {"dataflow", "hwaddress", "memory", "numerical", "thread", "type"}
# The interpreter lasts as long as the program, and keeps its objects where no scan finds them.
LEAK_SUPPRESSIONS = """
__attribute__((weak)) const char *__lsan_default_suppressions(void) {
  return "leak:libpython\\nleak:/lib-dynload/\\nleak:/tofrom/\\n";
}
__attribute__((weak)) const char *__lsan_default_options(void) { return "print_suppressions=0"; }
"""


def refuse_unusable(jobs: Sequence[Job], *, checked: bool) -> None:
    chosen = {
        name
        for job in jobs
        for word in job.words
        if word.startswith("-fsanitize=")
        for name in word.partition("=")[2].split(",")
    }
    for name in sorted(chosen & _IMPOSSIBLE):
        instead = "; `tofrom run` finds races in kernels" if name == "thread" else ""
        raise UnsupportedError(f"-fsanitize={name} cannot share a program with tofrom{instead}")
    for name in sorted(chosen & _OWN_HEAP) if checked else ():
        raise UnsupportedError(
            f"-fsanitize={name} and tofrom's checks both need malloc; build with --no-check"
        )


def on_host_only(job: Job) -> Job:
    if not job.is_device:
        return job
    return Job(tuple(word for word in job.words if not _OPTION.match(word)))


def is_linked(words: Sequence[str]) -> bool:
    return any(map(_RUNTIME.match, words))


def hidden_from_image(words: Sequence[str], scratch: str) -> list[str]:
    """The linker wrapper passes every archive on to the device image, but no linker script."""
    result = list(words)
    for at, word in enumerate(words):
        if match := _RUNTIME.match(word):
            result[at] = os.path.join(scratch, f"{match[1]}.ld")
            with open(result[at], "w") as script:
                script.write(f'INPUT("{word}")\n')
    return result
