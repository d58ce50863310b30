"""Lets `tofrom fix` fork for each build and run, rather than start a Python. See warm_start.py."""

import os
import runpy
import shutil
import signal
import sys
import tempfile
from pathlib import Path

from tofrom.fix import commands, projects, trials

_PYTHON_MODULE = [sys.executable, "-P", "-m"]


def install(run_forked):
    def run_quietly(command, seconds, settings, input_path=os.devnull):
        if command[:3] != _PYTHON_MODULE:
            return commands.run_quietly(command, seconds, settings, input_path)
        with tempfile.TemporaryDirectory(prefix="streams-") as folder:
            shutil.copyfile(input_path, Path(folder, "stdin"))
            request = {
                "entry": "warm_fix:run_module",
                "arguments": command[3:],
                "folder": folder,
                "cwd": os.curdir,
                "environment": {**os.environ, **settings},
                "cores": os.sched_getaffinity(0),
                "seconds": seconds,
            }
            status = run_forked(request)
            streams = (Path(folder, name).read_bytes() for name in ("stdout", "stderr"))
            return commands.Ended(None if status == -signal.SIGALRM else status, *streams)

    projects.run_quietly = trials.run_quietly = run_quietly


def run_module():
    """Does what `python -m` does with our arguments."""
    name = sys.argv.pop(1)
    if not hasattr(sys.modules[name], "__path__"):
        del sys.modules[name]  # runpy warns of a plain module that is already imported
    runpy.run_module(name, run_name="__main__")
