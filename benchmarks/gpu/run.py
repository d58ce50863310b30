"""Run the GPU tests and the benchmark from what prepare.py built. Needs no compiler or network."""

import argparse
import ctypes
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from tofrom.devices.cuda.cards import require_cards
from tofrom.devices.cuda.driver import Driver
from tofrom.errors import TofromError

TESTS = Path(__file__).resolve().parents[2] / "tests" / "cuda" / "test_on_gpu.py"
TRIAD_LENGTH = 1 << 27  # as in costs.c
# The most that our time may be, over LLVM's.
LIMITS = {"launch": 0.5, "enter-exit": 0.5, "deep-copy": 0.1, "deep-copy-mapper": 0.1}
LIMITS |= {"copy-in": 1 / 3, "copy-out": 1.0}
LEAST_OF_CUDA = 0.9


def times_of(command: list[str | Path], libraries: list[Path]) -> dict[str, float]:
    path = ":".join([*map(str, libraries), os.environ.get("LD_LIBRARY_PATH", "")]).rstrip(":")
    environment = {**os.environ, "LD_LIBRARY_PATH": path, "OMP_TARGET_OFFLOAD": "mandatory"}
    run = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True)
    if run.returncode != 0:
        sys.exit(f"{command[-1]} ended with status {run.returncode}")
    return {name: float(value) for name, value in map(str.split, run.stdout.splitlines())}


def triad_by_hand(ptx: Path) -> float:
    """Microseconds for a launch and a wait, with the best of several block sizes."""
    driver = Driver()
    api = driver.api

    def call(name: str, *arguments: object) -> object:
        return driver.check(f"do {name}", getattr(api, name)(*arguments))

    call("cuCtxSetCurrent", call("cuDevicePrimaryCtxRetain", call("cuDeviceGet", 0)))
    kernel = call(
        "cuModuleGetFunction", call("cuModuleLoadData", ptx.read_bytes() + b"\0"), b"triad"
    )
    arrays = [call("cuMemAlloc", 8 * TRIAD_LENGTH) for _ in range(3)]
    for number, array in enumerate(arrays):
        call("cuMemsetD32", array, 0x3FF12345 + number, 2 * TRIAD_LENGTH)
    parameters = (tuple(map(int, arrays)), (ctypes.c_void_p,) * 3)

    def once(threads: int) -> float:
        start = time.perf_counter()
        call(
            "cuLaunchKernel",
            kernel,
            TRIAD_LENGTH // threads,
            1,
            1,
            threads,
            1,
            1,
            0,
            0,
            parameters,
            0,
        )
        call("cuCtxSynchronize")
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


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peer", type=Path, help="the folder of LLVM 22's libomptarget, with CUDA")
    parser.add_argument("--no-tests", action="store_true", help="only the benchmark")
    options = parser.parse_args()
    folder = options.folder.resolve()
    if not (folder / "costs").exists() or (options.peer and not (folder / "costs-llvm").exists()):
        sys.exit(f"{folder} lacks the programs; build them with prepare.py")
    try:
        print(require_cards()[0].name(), flush=True)
    except TofromError as error:
        sys.exit(str(error))

    failed = 0
    if not options.no_tests:
        environment = {**os.environ, "TOFROM_GPU_PROGRAMS": str(folder)}
        failed = subprocess.call([sys.executable, "-m", "pytest", "-qn4", TESTS], env=environment)
    tofrom = [sys.executable, "-m", "tofrom.cli", "run", "--device=cuda", folder / "costs"]
    ours = times_of(tofrom, [folder])
    llvm = times_of([folder / "costs-llvm"], [options.peer, folder]) if options.peer else {}
    return 0 if compare(ours, llvm, triad_by_hand(folder / "triad.ptx")) and not failed else 1


if __name__ == "__main__":
    sys.exit(main())
