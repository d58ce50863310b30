"""Starts tofrom's commands from a Python that has already imported them.

Importing takes a third of the time of building and running a small program. Each command still
gets a process of its own, which this script forks when it reads a request.
"""

import contextlib
import ctypes
import functools
import gc
import importlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import traceback
from pathlib import Path

SCRIPTS = {
    "tofrom": "tofrom.cli.main:main",
    "tofrom-cc": "tofrom.cli.compilers:c",
    "tofrom-c++": "tofrom.cli.compilers:cxx",
    "tofrom-fortran": "tofrom.cli.compilers:fortran",
}
_PRELOADED = """cli.main cli.run cli.fix cli.compilers toolchain.step toolchain.link
    toolchain.front_end toolchain.nvptx.link toolchain.nvptx.image source.syntax report.json_format
"""
_STREAMS = ("stdin", "stdout", "stderr")


class _Server:
    def __init__(self, library_path):
        self._server = subprocess.Popen(
            [sys.executable, __file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"LD_LIBRARY_PATH": library_path},
            text=True,
        )

    def run(self, entry, arguments, *, input="", env=None, cwd=None, timeout=None):
        arguments = list(map(os.fspath, arguments))
        with tempfile.TemporaryDirectory(prefix="streams-") as folder:
            Path(folder, "stdin").write_text(input, encoding="utf-8")
            request = {
                "entry": entry,
                "arguments": arguments,
                "folder": folder,
                "cwd": os.path.abspath(cwd or os.curdir),
                "environment": {**os.environ, **(env or {})},
                "cores": sorted(os.sched_getaffinity(0)),
                "seconds": timeout or 0,
            }
            print(json.dumps(request, default=os.fspath), file=self._server.stdin, flush=True)
            status = int(self._server.stdout.readline())
            if status == -signal.SIGALRM:
                raise subprocess.TimeoutExpired(arguments, timeout)
            texts = [Path(folder, name).read_text("utf-8", "replace") for name in _STREAMS[1:]]
        return subprocess.CompletedProcess(arguments, status, *texts)


@functools.cache
def _server_of(thread, library_path):
    """It ends when this process does, since the requests then end."""
    return _Server(library_path)


def run(script, arguments, **keywords):
    """Like subprocess.run with captured text, except that `env` adds to the environment."""
    # The loader reads this variable only when a process starts.
    library_path = (os.environ | dict(keywords.get("env") or {})).get("LD_LIBRARY_PATH", "")
    server = _server_of(threading.get_ident(), library_path)
    return server.run(SCRIPTS[script], arguments, **keywords)


def _become(request):
    for number, name in enumerate(_STREAMS):
        flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND if number else os.O_RDONLY
        os.dup2(os.open(os.path.join(request["folder"], name), flags), number)
    os.chdir(request["cwd"])
    os.environ.clear()
    os.environ.update(request["environment"])
    os.sched_setaffinity(0, request["cores"])
    signal.setitimer(signal.ITIMER_REAL, request["seconds"])
    sys.argv[1:] = request["arguments"]
    module, _, function = request["entry"].partition(":")
    try:
        return getattr(importlib.import_module(module), function)() or 0
    except SystemExit as ending:
        if isinstance(ending.code, str):
            print(ending.code, file=sys.stderr)
            return 1
        return ending.code or 0
    except Exception:
        traceback.print_exc()
        return 1


def _run_forked(request):
    if (child := os.fork()) == 0:
        status = _become(request)
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def _remember_installation():
    from tofrom.errors import UsageError
    from tofrom.toolchain import interpreter, llvm

    with contextlib.suppress(UsageError):  # each command then says what is missing
        interpreter.libpython()
        ctypes.CDLL(llvm.find_llvm().library)
        importlib.import_module("warm_llvm").install(llvm.find_llvm())


def _serve():
    for name in _PRELOADED.split():
        importlib.import_module(f"tofrom.{name}")
    _remember_installation()
    importlib.import_module("build_once").install()
    importlib.import_module("warm_fix").install(_run_forked)
    gc.freeze()  # or each child's collector would touch, and so copy, every page
    while line := sys.stdin.readline():
        print(_run_forked(json.loads(line)), flush=True)


if __name__ == "__main__":
    _serve()
