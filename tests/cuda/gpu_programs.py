"""The programs that are built for the GPU. As a command: build them all into FOLDER for ARCH."""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))  # for when this runs as a command
import warm_start

import tofrom

OWN = Path(__file__).resolve().parent / "programs"
SHARED = OWN.parents[1] / "programs"

_NOTE = re.compile(r"(?://|!) (expect|stdout|flags|options|env): (.*)$")
_COMPILERS = {".c": "tofrom-cc", ".cpp": "tofrom-c++", ".f90": "tofrom-fortran"}
# A GPU has no Fortran input and output, and its driver cannot reach the kernels' heap.
# Nor can its kernels ask for a device's unique identifier.
# At a barrier, libomp does not wait for a deferred `nowait` construct that a task has launched.
_UNSUPPORTED = {
    "races-awaited_in_every_way",
    "fortran-printing",
    "constructs-copy_from_kernel_heap",
    "constructs-routine_results",
    # Clang refuses arrays of variable length on a GPU. The Fortran program of the same name assigns
    # a derived type in a way that our device runtime does not support.
    "own_storage-right_variables",
    "shape-taskloop_section_reduction",
    # That runtime has no allocator traits, detached tasks or `doacross`.
    "shape-allocators",
    "shape-tasks_that_wait",
    "races-ordered_by_constructs",
    # Its teams wait for each other, and the simulator runs one at a time.
    "shape-team_statics",
}


class Program:
    """A source file, with the annotations that tests/conftest.py describes."""

    def __init__(self, source: Path) -> None:
        self.source = source
        self.name = f"{'cuda' if source.parent == OWN else source.parent.name}-{source.stem}"
        self.is_fortran = source.suffix == ".f90"
        self.text = source.read_text(encoding="utf-8")
        self._notes = [
            (match[1], match[2], number)
            for number, line in enumerate(self.text.splitlines(), 1)
            if (match := _NOTE.search(line))
        ]
        self.environment = dict(word.split("=", 1) for word in self.words("env"))
        counts = [word for word in self.words("options") if word.startswith("--devices=")]
        self.devices = int(counts[0].partition("=")[2]) if counts else 1
        self.options = ["--device=cuda", *(w for w in self.words("options") if w != "--races")]
        self.findings = {(value, line) for key, value, line in self._notes if key == "expect"}
        self.findings -= {each for each in self.findings if each[0] == "repaired"}

    def values(self, key: str) -> list[str]:
        return [value for name, value, _ in self._notes if name == key]

    def words(self, key: str) -> list[str]:
        return shlex.split(" ".join(self.values(key)))

    def build(self, folder: Path, architecture: str) -> subprocess.CompletedProcess[str]:
        flags = ["--no-check", "-O1", "-fopenmp-version=52", f"--offload-arch={architecture}"]
        flags += [*self.words("flags"), "-lm"]
        if self.is_fortran:  # programs may have modules of the same name
            (folder / "modules" / self.name).mkdir(parents=True, exist_ok=True)
            flags += ["-module-dir", folder / "modules" / self.name]
        return compile_with(self.source.suffix, self.source, *flags, "-o", folder / self.name)

    def try_on(self, cards, path: Path, *, flags=(), env=None, timeout=120) -> str:
        """Run it from `path`, and assert its result. Returns the reason if these cards cannot."""
        if self.devices > len(cards):
            return "it needs more GPUs"
        env = self.environment | (env or {})
        with tempfile.TemporaryDirectory() as folder:
            result = tofrom.run(
                path, cflags=flags, options=self.options, env=env, cwd=folder, timeout=timeout
            )
        if "requires unified_shared_memory" in self.text and not cards[0].reaches_pageable_memory:
            assert result.returncode == 70, result.stderr
            assert "cannot reach the host's pageable memory" in result.stderr, result.stderr
            return "refused, as it should be: the GPU cannot reach pageable memory"
        self.assert_as_stated(result)
        return ""

    def assert_as_stated(self, result) -> None:
        found = {(each.kind, each.location.line) for each in result.errors + result.warnings}
        assert found == self.findings, result.stderr
        assert result.returncode == (66 if self.findings else 0), result.stderr
        if self.values("stdout"):
            assert result.stdout.splitlines() == self.values("stdout"), (
                result.stdout,
                result.stderr,
            )


def build_fake_driver(folder: Path) -> None:
    sources = [OWN.with_name("fake_driver.c"), OWN.with_name("simulator") / "machine.c"]
    flags = ["-O1", "-shared", "-fPIC", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Werror"]
    flags += ["-Wno-unused-parameter", "-Wl,-soname,libcuda.so.1", "-o", folder / "libcuda.so.1"]
    subprocess.run(["cc", *sources, *flags], check=True)


def simulated(driver_folder: Path) -> dict[str, str]:
    """The environment in which that fake driver runs a program's kernels."""
    path = f"PATH={shlex.quote(os.environ['PATH'])} PYTHONPATH={shlex.quote(str(OWN.parent))}"
    translator = f"unset PYTHONHOME; {path} {shlex.quote(sys.executable)} -m simulator.translate"
    settings = {"LD_LIBRARY_PATH": str(driver_folder), "FAKE_LOG": os.devnull}
    return settings | {"FAKE_TRANSLATOR": translator}


def compile_with(suffix: str, *arguments, **keywords) -> subprocess.CompletedProcess[str]:
    return warm_start.run(_COMPILERS[suffix], arguments, timeout=600, **keywords)


def programs(*folders: str) -> list[Program]:
    """Ours, and the correct ones in these folders of tests/programs, or in all of them."""
    sources = sorted(path for folder in folders or "*" for path in SHARED.glob(f"{folder}/*"))
    shared = [Program(source) for source in sources if source.suffix in _COMPILERS]
    correct = [each for each in shared if not each.findings and each.name not in _UNSUPPORTED]
    return [*map(Program, sorted(OWN.iterdir())), *correct]


def build_all(folder: Path, architecture: str) -> int:
    everything = programs()
    folder.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        builds = list(pool.map(lambda program: program.build(folder, architecture), everything))
    for program, build in zip(everything, builds, strict=True):
        if build.returncode != 0:
            print(f"{program.source}: {build.stderr}", file=sys.stderr)
    return any(build.returncode for build in builds)


if __name__ == "__main__":
    sys.exit(build_all(Path(sys.argv[1]), sys.argv[2]))
