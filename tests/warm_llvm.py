"""Runs a build's jobs by forking copies of LLVM's commands that have already been loaded.

A build starts seven of them, and loading their libraries takes a third of its time. The tests of
the compiler commands themselves start new processes, as a user's build does.
"""

import contextlib
import os
import subprocess
import tempfile
import types
from pathlib import Path

from tofrom.toolchain import jobs

_COMMANDS = ("clang", "flang", "clang-linker-wrapper", "llvm-offload-binary")


def install(llvm):
    """Serves this process and those that it forks, which must run one job at a time."""
    paths = [os.path.join(llvm.prefix, "bin", name) for name in _COMMANDS]
    with tempfile.TemporaryDirectory() as folder:
        preloaded = os.path.join(folder, "warm_llvm.so")
        flags = ["-shared", "-fPIC", "-D_GNU_SOURCE", "-o", preloaded]
        subprocess.run(["cc", Path(__file__).with_suffix(".c"), *flags], check=True)
        servers = {path: _Server(path, preloaded) for path in paths if os.path.exists(path)}

    def run(words, *, check, **keywords):
        if words[0] in servers and not check:
            return servers[words[0]].run(words, **keywords)
        return subprocess.run(words, check=check, **keywords)

    jobs.subprocess = types.SimpleNamespace(run=run, PIPE=subprocess.PIPE)


class _Server:
    """It ends when this process does, since the requests then end."""

    def __init__(self, command, preloaded):
        self._process = subprocess.Popen(
            [command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"LD_PRELOAD": preloaded},
        )
        # Once it has answered, it no longer needs the preloaded file.
        self.run([command, "--version"], None, subprocess.PIPE, subprocess.PIPE, {})

    def run(self, words, input, stdout, stderr, env):
        """Like subprocess.run, except that inherited streams get their text at the end."""
        with contextlib.ExitStack() as stack:
            files = [
                stack.enter_context(tempfile.NamedTemporaryFile(buffering=0)) for _ in range(3)
            ]
            files[0].write(input or b"")
            self._send([os.getcwd(), *(file.name for file in files)])
            self._send(words)
            self._send([f"{name}={value}" for name, value in env.items()])
            status = os.waitstatus_to_exitcode(int(self._process.stdout.readline()))
            texts = [_deliver(files[1].read(), stdout, 1), _deliver(files[2].read(), stderr, 2)]
        return subprocess.CompletedProcess(words, status, *texts)

    def _send(self, strings):
        strings = [str(len(strings)), *strings]
        self._process.stdin.write(b"".join(os.fsencode(each) + b"\0" for each in strings))
        self._process.stdin.flush()


def _deliver(text, destination, descriptor):
    if destination == subprocess.PIPE:
        return text
    with open(descriptor, "wb", closefd=False) as stream:
        stream.write(text)
    return None
