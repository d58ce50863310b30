"""`tofrom run --debug`: starting the program under gdb."""

import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Final

from tofrom.cli import process, program
from tofrom.errors import UsageError
from tofrom.parser import split_words

VARIABLE: Final = "TOFROM_GDB"
_SCRIPT: Final = Path(__file__).with_name("gdb_script.py")


def find_gdb() -> list[str]:
    """The command that starts it."""
    name, *flags = split_words(os.environ.get(VARIABLE, "")) or ["gdb"]
    path = shutil.which(name)
    if path is None:
        raise UsageError(f"--debug needs {name}; install it, or name another gdb in {VARIABLE}")
    trial = [path, "-nx", "-batch", "-ex", "python import gdb"]
    if subprocess.run(trial, stdin=subprocess.DEVNULL, capture_output=True).returncode != 0:
        raise UsageError(f"--debug needs a gdb that runs Python scripts, which {path} does not")
    return [path, *flags]


def run_under(
    gdb: Sequence[str], command: Sequence[str], environment: Mapping[str, str], scratch: str
) -> int | None:
    """Return the status of the program's last run, as `run_to_end` does, if one has ended."""
    if not program.is_binary(command[0]):
        raise UsageError(f"--debug needs a source file or a binary, but {command[0]} is a script")
    ending = Path(scratch, "ending")
    words = [gdb[0], "-quiet", "-ix", str(_SCRIPT)]
    # These are for the program alone. Preloaded into gdb, the runtime would watch gdb.
    for name, value in environment.items():
        if os.environ.get(name, "") != value:
            words += ["-iex", f"set environment {name}={value}"]
    words += [*gdb[1:], "--args", *command]
    process.run_to_end(gdb[0], words, os.environ | {"TOFROM_ENDING": str(ending)})
    return int(ending.read_text()) if ending.exists() else None
