"""`tofrom doctor --device=cuda`: whether the back end gives right results on this card."""

import os
import subprocess
import tempfile
from pathlib import Path

from tofrom.errors import FAILURE_STATUS
from tofrom.toolchain.build import build_program
from tofrom.toolchain.llvm import find_llvm

SOURCE = Path(__file__).with_name("self_test.c")
_MOST_SECONDS = 45


def main() -> int:
    from tofrom.toolchain.nvptx.target import flag_for_cards_present

    with tempfile.TemporaryDirectory(prefix="tofrom-") as scratch:
        program = Path(scratch, "self-test")
        flags = ["-O2", "-fopenmp-version=52", flag_for_cards_present(find_llvm())]
        build_program(SOURCE, program, flags, check=False)
        trouble = _run(program)
    if trouble:
        print(f"The self-test {trouble}. Do not trust results from --device=cuda on this machine.")
        return FAILURE_STATUS
    print("The self-test passed: as far as it reaches, --device=cuda can be trusted on this card.")
    return 0


def _run(program: Path) -> str:
    """What went wrong, if anything. The program prints a line for each of its checks."""
    environment = os.environ | {"TOFROM_OPTIONS": "--device=cuda"}
    try:
        status = subprocess.call([program], env=environment, timeout=_MOST_SECONDS)
    except subprocess.TimeoutExpired:
        return f"did not end in {_MOST_SECONDS} seconds"
    if status == 1:
        return "got wrong results"
    return f"ended early, with status {status}" if status else ""
