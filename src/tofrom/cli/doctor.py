"""`tofrom doctor`."""

import os
import platform
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from tofrom.cli import self_test
from tofrom.errors import FAILURE_STATUS, USAGE_STATUS, TofromError, UsageError
from tofrom.native import DEVICE_PROGRAM, RUNTIME_LIBRARY
from tofrom.toolchain.build import build_program
from tofrom.toolchain.interpreter import libpython
from tofrom.toolchain.llvm import find_llvm, find_symbolizer

_TRIAL_SECONDS = 60
_TRIAL = """#include <omp.h>
int main(void) {
  int on_host = 1;
#pragma omp target map(from: on_host)
  on_host = omp_is_initial_device();
  return on_host;
}
"""


def main(device: str) -> int:
    """Fail only for what every program on that device needs."""
    lacks = [_show("Python", _python), _show("runtime", _runtime), _show("C, C++", _clang)]
    _show("Fortran", _flang)
    _show("symbolizer", _symbolizer)
    lacks.append(_show("GPU", _gpu) and device == "cuda")
    if any(lacks):
        return USAGE_STATUS
    if status := _show("trial run", _trial):
        return status
    return self_test.main() if device == "cuda" else 0


def _show(subject: str, probe: Callable[[], str]) -> int:
    """Returns the exit status that the probe's error has, or 0."""
    try:
        status, detail = 0, probe()
    except TofromError as error:
        status, detail = error.status, str(error)
    is_broken = status == FAILURE_STATUS and probe is _trial
    verdict = "failed" if is_broken else "missing" if status else "ok"
    print(f"{verdict:8}{subject:12}{detail}", flush=True)
    return status


def _python() -> str:
    return f"{platform.python_version()} at {sys.executable}, with {libpython()}"


def _runtime() -> str:
    for path in (RUNTIME_LIBRARY, DEVICE_PROGRAM):
        if not os.path.exists(path):
            raise UsageError(f"{path} was not built; install tofrom again")
    return RUNTIME_LIBRARY


def _clang() -> str:
    llvm = find_llvm()
    return f"Clang {llvm.version} at {llvm.clang}"


def _flang() -> str:
    llvm = find_llvm(fortran=True)
    return f"Flang {llvm.version} at {llvm.flang}"


def _symbolizer() -> str:
    if path := find_symbolizer():
        return path
    raise UsageError("without llvm-symbolizer, findings cannot give the line of an access")


def _gpu() -> str:
    from tofrom.devices.cuda.cards import require_cards
    from tofrom.toolchain.nvptx.target import flag_for_cards_present

    names = ", ".join(card.name() for card in require_cards())
    return f"{names}, with {flag_for_cards_present(find_llvm())}"


def _trial() -> str:
    environment = {
        name: value for name, value in os.environ.items() if name != "TOFROM_OPTIONS"
    }  # a --report there would be overwritten
    with tempfile.TemporaryDirectory(prefix="tofrom-") as scratch:
        source, program = Path(scratch, "trial.c"), Path(scratch, "trial")
        source.write_text(_TRIAL)
        build_program(source, program, [], check=True)
        try:
            status = subprocess.call([program], env=environment, timeout=_TRIAL_SECONDS)
        except subprocess.TimeoutExpired:
            raise TofromError(
                f"tofrom itself failed: a small program did not end in {_TRIAL_SECONDS} seconds"
            ) from None
        except OSError as error:
            raise UsageError(f"cannot run programs in TMPDIR: {error.strerror}") from None
    if status == 1:
        raise UsageError("the kernel ran on the host; is OMP_TARGET_OFFLOAD set to disabled?")
    if status != 0:
        raise TofromError(
            f"tofrom itself failed: a small, correct program ended with status {status}; "
            "if the message above names no remedy, please report it"
        )
    return "a checked kernel ran on the emulated device"
