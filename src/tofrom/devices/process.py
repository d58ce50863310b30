"""Starting and ending an emulated device's process."""

import contextlib
import fcntl
import os
import resource
import select
from _socket import socketpair  # the socket module takes longer to import than a device to start
from typing import Final

from tofrom.devices.cores import first_cores
from tofrom.errors import DeviceError
from tofrom.native import DEVICE_PROGRAM, LIBRARY_DIRECTORY, calls
from tofrom.native.bridge import address_of, read_string
from tofrom.native.layout import LIFELINE, MEMORY_FILE, MEMORY_FILE_SIZE
from tofrom.native.memory import new_memory_file

_FIRST_PRIVATE_FILE: Final = 16
_MSG_NOSIGNAL: Final = 0x4000
_GRACE_MILLISECONDS: Final = 2000
_LONGEST_MESSAGE: Final = 4096

# These describe the host's threads. The device takes their _DEV and _ALL forms, as a GPU would.
_HOST_ONLY: Final = frozenset(
    [
        "OMP_NUM_THREADS",
        "OMP_PLACES",
        "OMP_PROC_BIND",
        "OMP_DISPLAY_ENV",
        "OMP_DISPLAY_AFFINITY",
        "OMP_THREAD_LIMIT",
        "OMP_WAIT_POLICY",
        "OMP_TOOL_LIBRARIES",
        "KMP_AFFINITY",
        "KMP_HW_SUBSET",
        "KMP_BLOCKTIME",
        "KMP_SETTINGS",
        "KMP_VERSION",
        "GOMP_CPU_AFFINITY",
        "LD_PRELOAD",
    ]
)


class DeviceProcess:
    def __init__(self, number: int, count: int) -> None:
        if 0 <= resource.getrlimit(resource.RLIMIT_FSIZE)[0] < MEMORY_FILE_SIZE:
            raise DeviceError(
                "the emulated device's memory is a large sparse file; lift `ulimit -f`"
            )
        try:
            self.memory_file = new_sparse_file("tofrom-device-memory")
            self.output = _out_of_the_way(new_memory_file("tofrom-device-output"))
            ours, theirs = (_out_of_the_way(end.detach()) for end in socketpair())
            self.lifeline = ours
            with first_cores():
                self._start(number, count, theirs)
        except OSError as error:
            raise DeviceError(
                f"cannot start emulated device {number} ({error}); check `ulimit -a`"
            ) from None
        os.close(theirs)
        self._lifeline_inode = os.fstat(ours).st_ino
        calls.keep_lifeline(self.lifeline)
        calls.remove_openmp_file()  # now, since a signal would leave it behind

    def _start(self, number: int, count: int, lifeline: int) -> None:
        openmp = read_string(calls.openmp_path())
        if not openmp:
            raise DeviceError("the program is not linked with LLVM's libomp")
        files = {self.memory_file: MEMORY_FILE, lifeline: LIFELINE, self.output: 1}
        calls.tell_debugger(address_of(b"device-starts"))
        starter = os.posix_spawn(
            DEVICE_PROGRAM,
            [DEVICE_PROGRAM, "start", str(number), str(count), openmp, "emulated"],
            _environment(number),
            file_actions=[(os.POSIX_SPAWN_DUP2, ours, theirs) for ours, theirs in files.items()],
            setsigmask=(),
        )
        with contextlib.suppress(ChildProcessError):  # the program may reap children itself
            os.waitpid(starter, 0)

    def request_server(self, channel: int) -> None:
        """If the device has died, the wait that follows finds out."""
        message = bytes([channel])
        calls.send(self.lifeline, address_of(message), 1, _MSG_NOSIGNAL)

    def _has_lifeline(self) -> bool:
        try:
            return os.fstat(self.lifeline).st_ino == self._lifeline_inode
        except OSError:
            return False

    def require_files(self) -> None:
        if not self._has_lifeline():
            raise DeviceError(
                "the program has closed the files that lead to its device; "
                "it must leave open the descriptors that it did not open itself"
            )

    def raise_last_words(self) -> None:
        """For a device that has died. If it gave up by itself, it has said why."""
        self.require_files()
        with contextlib.suppress(ConnectionResetError):
            if words := os.read(self.lifeline, _LONGEST_MESSAGE):
                raise DeviceError(f"the emulated device failed: {os.fsdecode(words)}")

    def end(self) -> None:
        """The device ends when we stop writing, and its end of the lifeline closes with it."""
        if not self._has_lifeline():
            return
        calls.shutdown(self.lifeline, 1)
        waiting = select.poll()
        waiting.register(self.lifeline, select.POLLIN)
        waiting.poll(_GRACE_MILLISECONDS)


def new_sparse_file(name: str) -> int:
    """One that has an offset for every address."""
    file = _out_of_the_way(new_memory_file(name))
    os.ftruncate(file, MEMORY_FILE_SIZE)
    return file


def _out_of_the_way(file: int) -> int:
    """Clear of the numbers that the device gets its files at, and of a closed standard stream."""
    moved = fcntl.fcntl(file, fcntl.F_DUPFD_CLOEXEC, _FIRST_PRIVATE_FILE)
    os.close(file)
    return moved


def _environment(number: int) -> dict[str, str]:
    environment = {name: value for name, value in os.environ.items() if name not in _HOST_ONLY}
    defaults = {
        "OMP_NUM_TEAMS": str(len(os.sched_getaffinity(0))),
        "OMP_STACKSIZE": "16M",
        "OMP_TOOL": "disabled",
        "KMP_BLOCKTIME": "1",
        "KMP_USE_YIELD": "1",
        "KMP_WARNINGS": "off",
        "KMP_DUPLICATE_LIB_OK": "true",
    }
    for suffix in ("_ALL", "_DEV", f"_DEV_{number}"):
        for name, value in os.environ.items():
            if name.startswith("OMP_") and name.endswith(suffix):
                environment[name.removesuffix(suffix)] = value
    # An image has no search path of its own, but may need any library that the program has.
    environment["LD_LIBRARY_PATH"] = ":".join([LIBRARY_DIRECTORY, *_library_folders()])
    return defaults | environment


def _library_folders() -> list[str]:
    with open("/proc/self/maps", errors="surrogateescape") as maps:
        paths = [line[line.find("/") : -1] for line in maps if ".so" in line]
    given = os.environ.get("LD_LIBRARY_PATH", "").split(":")
    return list(dict.fromkeys(filter(None, [*given, *map(os.path.dirname, paths)])))
