"""Build, on a machine with compilers, everything that run.py needs on a machine with a GPU."""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

from tofrom.cli import self_test
from tofrom.toolchain.build import build_program
from tofrom.toolchain.llvm import find_llvm
from tofrom.toolchain.nvptx.target import PTX_FEATURE, find_nvidia_file

HERE = Path(__file__).resolve().parent
TEST_PROGRAMS = HERE.parent.parent / "tests" / "cuda" / "gpu_programs.py"


def build_with_peer(peer: Path, architecture: str, source: Path, output: Path) -> None:
    """As a complete LLVM would, with its device runtime and NVIDIA's assembler."""
    ptxas = find_nvidia_file("bin/ptxas")
    if ptxas is None:
        sys.exit("--peer needs ptxas; install tofrom's `dev` extra")
    command = [find_llvm().clang, "-O3", "-fopenmp", "-fopenmp-version=52", "-foffload-lto"]
    command += [f"--offload-arch={architecture}", "-nogpulib", "-Wno-unknown-cuda-version"]
    command += [f"--cuda-path={Path(ptxas).parent.parent}"]
    command += ["-Xoffload-linker", str(peer / "libomptarget-nvptx.bc")]
    path = f"{Path(ptxas).parent}:{os.environ['PATH']}"
    subprocess.run([*command, source, "-o", output], env={**os.environ, "PATH": path}, check=True)


def prepare(folder: Path, architecture: str, peer: Path | None) -> None:
    llvm = find_llvm()
    if peer and not (peer / "libomptarget-nvptx.bc").is_file():
        sys.exit(f"{peer} has no libomptarget-nvptx.bc")
    folder.mkdir(parents=True, exist_ok=True)
    if subprocess.call([sys.executable, TEST_PROGRAMS, folder, architecture]):
        sys.exit("a test program did not build")
    shutil.copy(llvm.openmp_library, folder / Path(llvm.openmp_library).resolve().name)
    flags = ["-O3", "-fopenmp-version=52", f"--offload-arch={architecture}"]
    build_program(HERE / "costs.c", folder / "costs", flags, check=False)
    build_program(self_test.SOURCE, folder / "self-test", flags, check=False)
    cuda = ["-x", "cuda", "--cuda-device-only", f"--cuda-gpu-arch={architecture}", "-nogpulib"]
    cuda += ["-nogpuinc", f"--cuda-path={folder}", f"--cuda-feature={PTX_FEATURE}", "-O3", "-S"]
    subprocess.run([llvm.clang, *cuda, HERE / "triad.cu", "-o", folder / "triad.ptx"], check=True)
    if peer:
        build_with_peer(peer, architecture, HERE / "costs.c", folder / "costs-llvm")
        for name in ("reductions", "schedules"):
            source = TEST_PROGRAMS.with_name("programs") / f"{name}.c"
            build_with_peer(peer, architecture, source, folder / f"llvm-cuda-{name}")


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--arch", default="sm_90", help="the card's (default: sm_90)")
    parser.add_argument("--peer", type=Path, help="the folder of LLVM 22's libomptarget-nvptx.bc")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    add_options(parser)
    options = parser.parse_args()
    prepare(options.folder, options.arch, options.peer)


if __name__ == "__main__":
    main()
