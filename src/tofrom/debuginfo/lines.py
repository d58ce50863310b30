"""From code addresses to lines of source, through llvm-symbolizer."""

from __future__ import annotations

import functools
import mmap
import os
import re
from typing import Any, Final, NamedTuple

from tofrom.debuginfo.symbolizer_process import SymbolizerProcess

_NOT_THE_USERS: Final = re.compile(r"^/usr/(include|lib)|/include/c\+\+/|/lib/clang/|/sysroot/")
_SYSTEM_LIBRARY: Final = re.compile(r"/(lib(c|m|stdc\+\+|c\+\+|gcc_s|omp)|ld-.*)\.so[.\d]*$")
# These are on the stack whenever tofrom looks at it, and their variables lead almost anywhere.
_INTERPRETER: Final = re.compile(r"/lib-dynload/|/(python[\d.]*|lib(python|ffi)[^/]*)$")
_PACKAGE_DIRECTORY: Final = os.path.dirname(os.path.dirname(os.path.abspath(__file__))) + os.sep
_KERNEL_NAME: Final = re.compile(r"__omp_offloading_[0-9a-f]+_[0-9a-f]+_(.*)_l(\d+)")
_OUTLINED: Final = re.compile(r"(\.omp_outlined|\.\.omp_par|_debug__|\.omp_task).*")
_FORTRAN_PROCEDURE: Final = re.compile(r"_Q(?:.*P|Q)([^A-Z]+)")


class Code(NamedTuple):
    """An ELF file, and a link-time address in it."""

    path: str
    address: int


class Frame(NamedTuple):
    file: str
    line: int
    column: int
    function: str
    is_outlined: bool = False  # the compiler made this function from the body of a construct
    start: str = ""  # the address of the function's code, unless it is inlined

    @property
    def is_users(self) -> bool:
        return not _NOT_THE_USERS.search(self.file)


class Symbolizer:
    def __init__(self, program: str) -> None:
        self._program = program
        self._frames: dict[Code, list[Frame]] = {}
        self._processes: dict[str, SymbolizerProcess] = {}

    def frames(self, code: Code) -> list[Frame]:
        """For a return address, innermost first; none without debug information or a symbolizer."""
        if code not in self._frames:
            records = self._ask(code) if self._program and may_have_lines(code.path) else []
            self._frames[code] = [_frame(each) for each in records if each["FileName"]]
        return self._frames[code]

    def _ask(self, code: Code) -> list[dict[str, Any]]:
        for _ in range(2):  # a signal to the program's group may have ended the first process
            try:
                if code.path not in self._processes:
                    self._processes[code.path] = SymbolizerProcess(self._program, code.path)
                return list(self._processes[code.path].ask(code.address - 1).get("Symbol", []))
            except (OSError, ValueError):
                self._processes.pop(code.path, None)
        return []


def _frame(record: dict[str, Any]) -> Frame:
    function = record["FunctionName"]
    is_outlined = bool(_KERNEL_NAME.match(function) or _OUTLINED.search(function))
    file = os.path.abspath(record["FileName"])
    line, column, start = record["Line"], record["Column"], record.get("StartAddress", "")
    return Frame(file, line, column, _plain(function), is_outlined, start)


@functools.cache
def may_have_lines(path: str) -> bool:
    """Starting the symbolizer takes far longer than looking for the names of its sections."""
    if path.startswith(_PACKAGE_DIRECTORY) or _SYSTEM_LIBRARY.search(path):
        return False
    if _INTERPRETER.search(os.path.realpath(path)):
        return False
    try:
        with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as content:
            return content.rfind(b"debug_line\0") >= 0 or content.rfind(b"debuglink\0") >= 0
    except (OSError, ValueError):
        return False


def kernel_origin(symbol: str) -> tuple[str, int] | None:
    """The function and line that a kernel's symbol records."""
    named = _KERNEL_NAME.match(symbol)
    return (_plain(named[1]), int(named[2])) if named else None


def _plain(function: str) -> str:
    """The name that the user gave the function which this code was outlined from."""
    if kernel := _KERNEL_NAME.match(function):
        function = kernel[1]
    function = _OUTLINED.sub("", function)
    if fortran := _FORTRAN_PROCEDURE.fullmatch(function):
        return fortran[1]
    return function
