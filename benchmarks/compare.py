"""Measure tofrom against LLVM's libomptarget, in alternating runs on this machine.

usage: python benchmarks/compare.py [SUITE...]

The suites are directives, kernels, teams, workloads, races, fortran, openacc, findings,
compiling, scaling, startup, memory, sharing and idle; by default, all.

Needs LLVM's libomptarget (Debian's liboffload-22-dev) and an otherwise idle machine.
"""

import functools
import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import generated

from tofrom.native import LIBRARY_DIRECTORY, RUNTIME_LIBRARY
from tofrom.toolchain import interpreter
from tofrom.toolchain.build import build_program
from tofrom.toolchain.llvm import find_llvm

HERE = Path(__file__).parent
RUNS = 5

# What `tofrom run` sets, without counting that command's own start-up.
ON_TOFROM = os.environ | {
    "LD_PRELOAD": RUNTIME_LIBRARY,
    "LD_LIBRARY_PATH": LIBRARY_DIRECTORY,
    "TOFROM_PYTHON": sys.executable,
    "TOFROM_LIBPYTHON": interpreter.libpython(),
}


class Command:
    def __init__(self, program: Path, *arguments: str, ours: bool) -> None:
        self.words = [str(program), *arguments]
        self.environment = ON_TOFROM if ours else None

    def times(self) -> dict[str, float]:
        """What the program prints, and the microseconds from its start to its exit."""
        started = time.perf_counter()
        output = subprocess.check_output(self.words, env=self.environment, text=True)
        elapsed = (time.perf_counter() - started) * 1e6
        printed = {name: float(value) for name, value, *_ in map(str.split, output.splitlines())}
        return printed or {"start-to-exit": elapsed}

    def seconds_together(self, copies: int) -> float:
        started = time.perf_counter()
        with ThreadPoolExecutor(copies) as pool:
            list(pool.map(Command.times, [self] * copies))
        return time.perf_counter() - started

    def at_rest(self) -> tuple[float, float]:
        """Megabytes resident, and microseconds run in 5 s, once the program waits for input."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "start_new_session": True}
        with subprocess.Popen(self.words, env=self.environment, **pipes) as child:
            child.stdout.readline()
            time.sleep(1)
            family = [
                path for path in Path("/proc").glob("[0-9]*") if _session_of(path) == child.pid
            ]
            pages = sum(int((path / "statm").read_text().split()[1]) for path in family)
            before = _nanoseconds_run_by(family)
            time.sleep(5)
            return pages / 256, (_nanoseconds_run_by(family) - before) / 1000

    def peak_megabytes(self) -> float:
        """How far the machine's anonymous and shared memory rises, whichever process uses it."""
        before = peak = _memory_in_use()
        with subprocess.Popen(self.words, env=self.environment, stdout=subprocess.DEVNULL) as child:
            while child.poll() is None:
                peak = max(peak, _memory_in_use())
                time.sleep(0.002)
        return (peak - before) / 1024


def _memory_in_use() -> int:
    rows = [line.split() for line in Path("/proc/meminfo").read_text().splitlines()]
    return sum(int(row[1]) for row in rows if row[0] in ("AnonPages:", "Shmem:", "PageTables:"))


def _nanoseconds_run_by(processes: list[Path]) -> int:
    threads = [path for process in processes for path in process.glob("task/*/schedstat")]
    return sum(int(path.read_text().split()[0]) for path in threads)


def _session_of(process: Path) -> int | None:
    try:
        return os.getsid(int(process.name))
    except ProcessLookupError:
        return None


def plain(scratch: Path, name: str, *flags: str) -> Path:
    llvm = find_llvm()
    libraries = Path(llvm.clang).resolve().parents[1] / "lib"
    command = [llvm.clang, "-O2", "-fopenmp", f"-fopenmp-targets={llvm.triple}", *flags]
    command += ["--driver-mode=g++"] * name.endswith(".cpp")
    output = scratch / f"{Path(name).name}-plain"
    subprocess.run([*command, f"-Wl,-rpath,{libraries}", HERE / name, "-o", output], check=True)
    return output


def checked(scratch: Path, name: str, *flags: str) -> Path:
    output = scratch / f"{Path(name).name}-checked"
    build_program(HERE / name, output, ["-O2", *flags], check=True)
    return output


def compare(titles: Sequence[str], commands: Sequence[Command], runs: int = RUNS) -> None:
    """Each command's best time, and its ratio to the first command's."""
    rounds = [[command.times() for command in commands] for _ in range(runs)]
    print(f"\n{'microseconds':14}" + "".join(f"{title:>24}" for title in titles))
    for name in rounds[0][0]:
        best = [min(each[column][name] for each in rounds) for column in range(len(commands))]
        print(f"{name:14}" + "".join(f"{value:16.2f} {value / best[0]:6.2f}x" for value in best))


def directives(scratch: Path) -> None:
    program = plain(scratch, "directives.c")
    compare(["LLVM", "tofrom"], [Command(program, ours=False), Command(program, ours=True)])


def kernels(scratch: Path) -> None:
    program = plain(scratch, "kernels.c")
    commands = [Command(program, ours=False), Command(program, ours=True)]
    commands.append(Command(checked(scratch, "kernels.c"), ours=True))
    compare(["LLVM", "tofrom", "tofrom with checks"], commands)


def teams(scratch: Path) -> None:
    """LLVM's CPU device cannot run these, since it gives a kernel no more teams than cores."""
    program, with_checks = plain(scratch, "teams.c"), checked(scratch, "teams.c")
    commands = [Command(program, ours=True), Command(with_checks, ours=True), _watched(with_checks)]
    compare(["tofrom", "tofrom with checks", "--races"], commands)


def _watched(program: Path) -> Command:
    command = Command(program, ours=True)
    command.environment = ON_TOFROM | {"TOFROM_OPTIONS": "--races"}
    return command


def workloads(scratch: Path) -> None:
    commands = [Command(plain(scratch, "workloads.cpp"), ours=False)]
    commands.append(Command(checked(scratch, "workloads.cpp"), ours=True))
    compare(["LLVM", "tofrom with checks"], commands)
    flag = "-DTEMPORARY_STEPS=4000"
    theirs, ours = (
        Command(build(scratch, "workloads.cpp", flag), "temporaries", ours=build is checked)
        for build in (plain, checked)
    )
    print(f"{'peak megabytes':14}{theirs.peak_megabytes():16.0f}{ours.peak_megabytes():24.0f}")


def races(scratch: Path) -> None:
    watched = _watched(checked(scratch, "kernels.c"))
    compare(["LLVM", "--races"], [Command(plain(scratch, "kernels.c"), ours=False), watched])


def fortran(scratch: Path) -> None:
    """LLVM's CPU device cannot run Flang's kernels."""
    source, unchecked = HERE / "launches.f90", scratch / "launches-unchecked"
    build_program(source, unchecked, ["-O2"], check=False)
    programs = (unchecked, checked(scratch, source.name))
    compare(["tofrom", "with checks"], [Command(each, ours=True) for each in programs])


def openacc(scratch: Path) -> None:
    for name in ("twins.c", "twins.F90"):
        twin = checked(scratch, name).rename(scratch / "twin")
        programs = (twin, checked(scratch, name, "-fopenacc"))
        compare([f"{name}: OpenMP", "OpenACC"], [Command(each, ours=True) for each in programs])


def findings(scratch: Path) -> None:
    times = []
    for count in (1, 501):
        source = scratch / "findings.c"
        source.write_text(generated.findings(count))
        program = checked(scratch, str(source))
        run = functools.partial(subprocess.run, program, capture_output=True)
        times.append(min(timeit.repeat(run, number=1, repeat=RUNS)))
    print(f"\nmilliseconds for each finding after the first: {(times[1] - times[0]) * 2:.1f}")


def compiling(scratch: Path) -> None:
    print(f"\n{'seconds':24}{'Clang -g':>12}{'with checks':>14}")
    for shape, count in itertools.product(generated.SHAPES, (250, 500)):
        source = scratch / "generated.c"
        source.write_text(shape(count))
        theirs, ours = (
            timeit.timeit(functools.partial(build, scratch, str(source), "-g"), number=1)
            for build in (plain, checked)
        )
        print(f"{shape.__name__:14}{count:10}{theirs:12.1f}{ours:14.1f}{ours / theirs:8.2f}x")


def scaling(scratch: Path) -> None:
    program = plain(scratch, "scaling.c")
    sizes = [(False, "10000"), (True, "10000"), (True, "100000")]
    commands = [Command(program, "structs", size, ours=ours) for ours, size in sizes]
    compare(["LLVM, 10,000 structs", "tofrom, 10,000", "tofrom, 100,000"], commands)
    commands = [Command(program, "crowded", size, ours=True) for size in ("1000", "1000000")]
    compare(["1,000 live mappings", "1,000,000"], commands)


def startup(scratch: Path) -> None:
    program = plain(scratch, "scaling.c")
    commands = [Command(program, ours=False), Command(program, ours=True)]
    commands.append(Command(checked(scratch, "scaling.c"), ours=True))
    compare(["LLVM", "tofrom", "tofrom with checks"], commands, runs=4 * RUNS)


def memory(scratch: Path) -> None:
    print(f"\n{'peak megabytes':14}{'unchecked':>24}{'with checks':>24}")
    for side in (3000, 9487):  # ten times the elements
        programs = [build(scratch, "kernels.c", f"-DSIDE={side}") for build in (plain, checked)]
        without, with_checks = (Command(each, ours=True).peak_megabytes() for each in programs)
        print(f"side {side:<9}{without:24.0f}{with_checks:16.0f} {with_checks / without:6.2f}x")


def sharing(scratch: Path) -> None:
    program = plain(scratch, "sharing.c")
    print(f"\n{'seconds':24}{'alone':>12}{'four at once':>14}{'slowdown':>12}")
    for work in ("launches", "teams", "sweeps"):
        commands = [Command(program, work, ours=ours) for ours in (False, True)]
        rounds = [[c.seconds_together(n) for c in commands for n in (1, 4)] for _ in range(RUNS)]
        medians = [statistics.median(column) for column in zip(*rounds, strict=True)]
        for title, (alone, four) in (("LLVM", medians[:2]), ("tofrom", medians[2:])):
            print(f"{work + ', ' + title:24}{alone:12.2f}{four:14.2f}{four / alone:11.2f}x")


def idle(scratch: Path) -> None:
    program = plain(scratch, "sharing.c")
    commands = {"LLVM": Command(program, "idle", ours=False)}
    commands["tofrom"] = Command(program, "idle", ours=True)
    commands["tofrom with checks"] = Command(checked(scratch, "sharing.c"), "idle", ours=True)
    print(f"\n{'after one kernel':24}{'resident megabytes':>24}{'microseconds run in 5 s':>28}")
    for title, command in commands.items():
        megabytes, microseconds = command.at_rest()
        print(f"{title:24}{megabytes:24.0f}{microseconds:28.0f}")


def main() -> int:
    everything = (directives, kernels, teams, workloads, races, fortran, openacc, findings)
    everything += (compiling, scaling, startup, memory, sharing, idle)
    suites = {suite.__name__: suite for suite in everything}
    if set(sys.argv[1:]) - set(suites):
        print(__doc__, file=sys.stderr)
        return 2
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or suites:
            suites[name](Path(scratch))
    return 0


if __name__ == "__main__":
    sys.exit(main())
