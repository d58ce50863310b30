"""Run the GPU tests and the benchmark that prepare.py built. Needs no compiler or network."""

import argparse
import ctypes
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tofrom.devices.cuda.cards import require_cards
from tofrom.devices.cuda.driver import Driver
from tofrom.errors import TofromError
from tofrom.native import LIBRARY_DIRECTORY
from tofrom.toolchain.interpreter import libpython

sys.path.append(str(Path(__file__).resolve().parents[2] / "tests" / "cuda"))
from gpu_programs import programs

TRIAD_LENGTH, SMALL_TRIAD_LENGTH = 1 << 27, 1 << 12  # as in costs.c
# The most that our time may be, over LLVM's.
LIMITS = {"launch": 0.5, "round-trip": 0.5, "deep-copy": 0.1, "deep-copy-mapper": 0.1}
LIMITS |= {"copy-in": 1 / 3, "copy-out": 1.0}
LEAST_OF_CUDA = 0.9
# Seconds from the start by which each part must end, so that a hang cannot use up a borrowed card.
TESTS_END, OURS_END, PEER_END = 240, 350, 460
STARTED = time.monotonic()


def seconds_until(end: float) -> float:
    return max(STARTED + end - time.monotonic(), 0.01)


def with_libraries(*folders: Path) -> dict[str, str]:
    path = ":".join([*map(str, folders), os.environ.get("LD_LIBRARY_PATH", "")]).rstrip(":")
    return {"LD_LIBRARY_PATH": path}


def run_tests(cards, folder: Path) -> bool:
    """Programs from a complete LLVM are tried too, where prepare.py had the peer to build them."""
    cases = [(each, folder / each.name) for each in programs()]
    cases += [(each, path) for each, _ in cases if (path := folder / f"llvm-{each.name}").exists()]

    def outcome(case) -> str:
        program, path = case
        seconds = min(seconds_until(TESTS_END), 90)
        try:
            reason = program.try_on(cards, path, env=with_libraries(folder), timeout=seconds)
        except (AssertionError, TofromError, subprocess.TimeoutExpired) as error:
            print(f"FAILED {path.name}: {error}", flush=True)
            return "failed"
        if reason:
            print(f"skipped {path.name}: {reason}", flush=True)
        return "skipped" if reason else "passed"

    with ThreadPoolExecutor(min(len(os.sched_getaffinity(0)), 8)) as pool:
        outcomes = list(pool.map(outcome, cases))
    print(", ".join(f"{outcomes.count(each)} {each}" for each in ("passed", "failed", "skipped")))
    return "failed" not in outcomes


def output_of(command: list, environment: dict[str, str], end: float) -> str:
    environment = os.environ | environment | {"OMP_TARGET_OFFLOAD": "mandatory"}
    run = subprocess.run(
        command, env=environment, stdout=subprocess.PIPE, text=True, timeout=seconds_until(end)
    )
    if run.returncode != 0:
        raise TofromError(f"{run.stdout}{Path(command[0]).name} ended with status {run.returncode}")
    return run.stdout


def times_of(program: Path, environment: dict[str, str], size: str, end: float) -> dict[str, float]:
    lines = output_of([program, size], environment, end).splitlines()
    times = {name: float(value) for name, value in map(str.split, lines)}
    # A whole process with one kernel, when the driver must compile it and when it has it cached.
    for name, is_off in (("first-run", "1"), ("later-run", "0")):
        start = time.perf_counter()
        output_of([program, "first"], environment | {"CUDA_CACHE_DISABLE": is_off}, end)
        times[name] = (time.perf_counter() - start) * 1e6
    return times


def on_tofrom(folder: Path) -> dict[str, str]:
    """The programs name the tofrom and the Python that built them, which are not here."""
    settings = {"TOFROM_PYTHON": sys.executable, "TOFROM_LIBPYTHON": libpython()}
    settings |= {"TOFROM_OPTIONS": "--device=cuda"}
    return settings | with_libraries(Path(LIBRARY_DIRECTORY), folder)


def triad_by_hand(ptx: Path, length: int) -> float:
    """Microseconds for a launch and a wait, with the best of several block sizes."""
    driver = Driver()
    api = driver.api

    def call(name: str, *arguments: object) -> object:
        return driver.check(f"do {name}", getattr(api, name)(*arguments))

    call("cuCtxSetCurrent", call("cuDevicePrimaryCtxRetain", call("cuDeviceGet", 0)))
    kernel = call(
        "cuModuleGetFunction", call("cuModuleLoadData", ptx.read_bytes() + b"\0"), b"triad"
    )
    stream = call("cuStreamCreate", 0)
    arrays = [call("cuMemAlloc", 8 * length) for _ in range(3)]
    for number, array in enumerate(arrays):
        call("cuMemsetD8Async", array, 0x3F + number, 8 * length, stream)
    parameters = (tuple(map(int, arrays)), (ctypes.c_void_p,) * 3)

    def once(threads: int) -> float:
        shape = (length // threads, 1, 1, threads, 1, 1)
        start = time.perf_counter()
        call("cuLaunchKernel", kernel, *shape, 0, stream, parameters, 0)
        call("cuStreamSynchronize", stream)
        return (time.perf_counter() - start) * 1e6

    return min(statistics.median(once(size) for _ in range(101)) for size in (128, 256, 512, 1024))


def compare(ours: dict[str, float], llvm: dict[str, float], by_hand: float) -> bool:
    print(f"{'microseconds':18}{'tofrom':>12}{'LLVM':>14}{'ratio':>8}{'limit':>8}")
    held = []
    for name, value in ours.items():
        line = f"{name:18}{value:12.1f}"
        if name in llvm:
            line += f"{llvm[name]:14.1f}{value / llvm[name]:8.3f}"
            if name in LIMITS:
                held.append(value / llvm[name] <= LIMITS[name])
                line += f"{LIMITS[name]:8.3f}  {'met' if held[-1] else 'MISSED'}"
        print(line)
    share = by_hand / ours["triad"]
    held.append(share >= LEAST_OF_CUDA)
    print(
        f"triad in CUDA: {by_hand:.1f}; tofrom reaches {share:.1%} of its speed, "
        f"against {LEAST_OF_CUDA:.0%}: {'met' if held[-1] else 'MISSED'}"
    )
    return all(held)


def passes(part, *arguments) -> bool:
    try:
        return part(*arguments)
    except (TofromError, subprocess.TimeoutExpired) as error:
        print(f"FAILED: {error}", flush=True)
        return False


def run_self_test(folder: Path) -> bool:
    print(output_of([folder / "self-test"], on_tofrom(folder), 60), end="", flush=True)
    return True


def run_peer(folder: Path, peer: Path, size: str, times: dict[str, float]) -> bool:
    """LLVM opens the driver as libcuda.so, a name that only a development package adds."""
    files = (line.split(None, 5)[-1] for line in Path("/proc/self/maps").read_text().splitlines())
    driver = next(file for file in files if Path(file).name.startswith("libcuda.so"))
    with tempfile.TemporaryDirectory() as links:
        Path(links, "libcuda.so").symlink_to(driver)
        environment = with_libraries(peer, folder, Path(links))
        times |= times_of(folder / "costs-llvm", environment, size, PEER_END)
    return True


def run_benchmark(folder: Path, peer: Path | None, size: str) -> bool:
    ours, llvm = times_of(folder / "costs", on_tofrom(folder), size, OURS_END), {}
    peer_ran = not peer or passes(run_peer, folder, peer, size, llvm)
    length = SMALL_TRIAD_LENGTH if size == "small" else TRIAD_LENGTH
    held = compare(ours, llvm, triad_by_hand(folder / "triad.ptx", length))
    if size == "small":
        print("The limits do not apply at these sizes.")
    return peer_ran and (held or size == "small")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peer", type=Path, help="the folder of LLVM 22's libomptarget, with CUDA")
    parser.add_argument("--no-tests", action="store_true", help="only the benchmark")
    parser.add_argument(
        "--small", action="store_true", help="tiny sizes and no limits, for the simulator"
    )
    options = parser.parse_args()
    folder, peer = options.folder.resolve(), options.peer and options.peer.resolve()
    if not (folder / "costs").exists() or (peer and not (folder / "costs-llvm").exists()):
        sys.exit(f"{folder} lacks the programs; build them with prepare.py")
    try:
        libpython()
        cards = require_cards()
    except TofromError as error:
        sys.exit(str(error))

    print(cards[0].name(), flush=True)
    results = [] if options.no_tests else [passes(run_self_test, folder), run_tests(cards, folder)]
    results.append(passes(run_benchmark, folder, peer, "small" if options.small else "full"))
    print(f"{'Passed' if all(results) else 'FAILED'} in {time.monotonic() - STARTED:.0f} seconds")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
