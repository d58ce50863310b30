"""Building programs against recorder.c, which logs the hook calls that the runtime would get."""

import os
import re
import subprocess
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pytest

import tofrom.native
from tofrom.toolchain import link
from tofrom.toolchain.build import build_program
from tofrom.toolchain.llvm import find_symbolizer

_PRELUDE = (
    '#include <stddef.h>\n#ifdef __cplusplus\nextern "C"\n#endif\n'
    "void watch(const volatile void *, size_t, int);\nenum { CLEAN, SHARED, STALE };\n#line 1\n"
)
_EVENT = re.compile(r"^(load|late|store|output|copy-from) (-?\d+) (\d+) 0x(\w+)$", re.MULTILINE)
_ANNOTATION = re.compile(r"(?://|!) hooks: (.*)")


class Event(NamedTuple):
    hook: str
    offset: int
    size: int
    line: int


class Recording(NamedTuple):
    source: str
    stdout: str
    events: list[Event]

    def bytes_of(self, hook: str) -> set[int]:
        spans = [event for event in self.events if event.hook == hook]
        return {byte for span in spans for byte in range(span.offset, span.offset + span.size)}

    def lines(self, word: str) -> list[list[str]]:
        return [line.split()[1:] for line in self.stdout.splitlines() if line.startswith(word)]

    def assert_as_annotated(self) -> None:
        """`// hooks: load 0:4, store 8:4` lists every byte that a line hands to each hook."""
        expected = set()
        for number, line in enumerate(self.source.splitlines(), 1):
            for entry in match[1].split(", ") if (match := _ANNOTATION.search(line)) else []:
                hook, offset, size = re.split("[ :]", entry)
                expected |= {(number, hook, int(offset) + byte) for byte in range(int(size))}
        seen = {(e.line, e.hook, e.offset + byte) for e in self.events for byte in range(e.size)}
        assert sorted(seen) == sorted(expected), self.events


@pytest.fixture(scope="session")
def recorder(tmp_path_factory: pytest.TempPathFactory) -> Path:
    native = Path(tofrom.native.__file__).parent
    library = tmp_path_factory.mktemp("recorder") / "libtofrom.so"
    sources = [Path(__file__).with_name("recorder.c"), native / "shadow" / "loop_hooks.c"]
    sources += native.glob("shadow/library_hooks*.c")
    command = [
        "cc",
        "-O1",
        "-shared",
        "-fPIC",
        f"-I{native}",
        f"-I{native}/lib",
        "-Wl,-soname,libtofrom.so",
    ]
    subprocess.run([*command, *sources, "-o", library], check=True)
    return library


@pytest.fixture
def record(
    recorder: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> Callable[..., Recording]:
    """`record(text, "-O2", name="main.c", NAME="value")` builds and runs, with kernels on the host.

    The program calls `watch(address, size, state)` to set the shadow of some bytes.
    """
    monkeypatch.setattr(link, "RUNTIME_LIBRARY", str(recorder))
    monkeypatch.setattr(link, "LIBRARY_DIRECTORY", str(recorder.parent))

    def run(text: str, *flags: str, name: str = "main.c", check: bool = True, **env: str):
        text = textwrap.dedent(text).removeprefix("\n")
        source, program = tmp_path / name, tmp_path / "program"
        fortran = name.endswith(".f90")
        source.write_text(text if fortran else _PRELUDE + text)
        build_program(source, program, ["-no-pie", *flags], check=check)
        stdout = subprocess.check_output(
            [program], cwd=tmp_path, env={**os.environ, **env}, text=True, timeout=60
        )
        found = _EVENT.findall(stdout)
        lines = _source_lines(program, name, {address for *_, address in found})
        events = [Event(hook, int(at), int(size), lines[pc]) for hook, at, size, pc in found]
        return Recording(text, stdout, events)

    return run


def _source_lines(program: Path, name: str, return_addresses: set[str]) -> dict[str, int]:
    """The innermost line of each call in the named file; 0 if there is none."""
    if not return_addresses:
        return {}
    calls = [hex(int(address, 16) - 1) for address in return_addresses]
    stacks = subprocess.check_output([find_symbolizer(), "-e", program, *calls], text=True)
    matches = [re.search(rf"{name}:(\d+)", stack) for stack in stacks.strip().split("\n\n")]
    lines = [int(match[1]) if match else 0 for match in matches]
    return dict(zip(return_addresses, lines, strict=True))
