"""From code addresses to lines of the user's source."""

from __future__ import annotations

import functools
import json
import mmap
import os
import re
from dataclasses import replace
from typing import Final, NamedTuple

from tofrom.abi.libraries import Symbol
from tofrom.devices.device import LoadedImage
from tofrom.devices.events import Event
from tofrom.mapping.items import Directive
from tofrom.native import LIBRARY_DIRECTORY, calls
from tofrom.native.bridge import address_of, read_string, read_word, read_words
from tofrom.native.memory import new_memory_file, try_read
from tofrom.report.finding import Location
from tofrom.report.sources import source_line
from tofrom.runtime.environment import Environment, Launch
from tofrom.runtime.state import runtime

_MAX_FRAMES: Final = 48
_PATIENCE_SECONDS: Final = 60
_NOT_THE_USERS: Final = re.compile(r"^/usr/(include|lib)|/include/c\+\+/|/lib/clang/|/sysroot/")
_SYSTEM_LIBRARY: Final = re.compile(
    r"/(lib(c|m|stdc\+\+|c\+\+|gcc_s|omp|python.*)|ld-.*)\.so[.\d]*$"
)
_KERNEL_NAME: Final = re.compile(r"__omp_offloading_[0-9a-f]+_[0-9a-f]+_(.*)_l(\d+)")
_OUTLINED: Final = re.compile(r"(\.omp_outlined|\.\.omp_par|_debug__|\.omp_task).*")
_FORTRAN_PROCEDURE: Final = re.compile(r"_Q(?:.*P|Q)([^A-Z]+)")


class Code(NamedTuple):
    """An ELF file, and a link-time address in it."""

    path: str
    address: int


def code_at(address: int, environment: Environment | None = None) -> Code | None:
    """With an environment, the address is from one of its kernels."""
    for each in runtime.in_use():
        for image in each.images.values():
            if image is not None and image.bias <= address < image.end:
                return Code(_image_file(image), address - image.bias)
    loaded = calls.file_at(address) if environment is None or environment.table.unified else 0
    if not loaded:
        return None
    path = read_string(read_word(loaded + 8)) or f"/proc/{os.getpid()}/exe"
    return Code(path, address - read_word(loaded))


@functools.cache
def _image_file(image: LoadedImage) -> str:
    file = new_memory_file("tofrom-image")
    with open(file, "wb", closefd=False) as stream:
        stream.write(try_read(image.image.begin, image.image.size) or b"")
    return f"/proc/{os.getpid()}/fd/{file}"


def symbol_at(address: int) -> Symbol | None:
    from tofrom.debuginfo.symbols import data_symbol_at

    code = code_at(address)
    found = code and data_symbol_at(*code)
    if not code or not found:
        return None
    return Symbol(found.name, address - (code.address - found.address), found.size)


@functools.cache
def _inlined_frames(code: Code) -> list[Location]:
    """Innermost first; none without debug information or a symbolizer."""
    symbolizer = read_string(calls.symbolizer())
    if (
        not symbolizer
        or code.path.startswith(LIBRARY_DIRECTORY)
        or _SYSTEM_LIBRARY.search(code.path)
        or not _may_have_lines(code.path)
    ):
        return []
    import subprocess

    command = [symbolizer, "--output-style=JSON", "--no-debuginfod", "--functions=short"]
    try:
        answer = subprocess.run(
            [*command, f"--obj={code.path}", hex(code.address - 1)],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env={"LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH", "")},
            timeout=_PATIENCE_SECONDS,
        )
        frames = json.loads(os.fsdecode(answer.stdout))[0].get("Symbol", [])
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return []
    return [
        Location(
            os.path.abspath(frame["FileName"]),
            frame["Line"],
            frame["Column"],
            _plain(frame["FunctionName"]),
        )
        for frame in frames
        if frame["FileName"]
    ]


@functools.cache
def _may_have_lines(path: str) -> bool:
    """Starting the symbolizer takes far longer than looking for the names of its sections."""
    try:
        with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as content:
            return content.rfind(b"debug_line\0") >= 0 or content.rfind(b"debuglink\0") >= 0
    except (OSError, ValueError):
        return False


def _plain(function: str) -> str:
    """The name that the user gave the function which this code was outlined from."""
    if kernel := _KERNEL_NAME.match(function):
        function = kernel[1]
    function = _OUTLINED.sub("", function)
    if fortran := _FORTRAN_PROCEDURE.fullmatch(function):
        return fortran[1]
    return function


def place_of_frames(frames: list[int], environment: Environment | None = None) -> Location:
    """The innermost frame in the user's own source."""
    for address in frames:
        code = code_at(address, environment)
        for frame in _inlined_frames(code) if code else []:
            if frame.line and not _NOT_THE_USERS.search(frame.file):
                return frame
    return Location()


def place_of_call(caller: int) -> Location:
    """For a call that this thread is still inside."""
    buffer = bytearray(8 * _MAX_FRAMES)
    count = calls.backtrace(caller, address_of(buffer), _MAX_FRAMES) & 0xFF
    return place_of_frames(read_words(address_of(buffer), count))


def running_launch(environment: Environment) -> Launch | None:
    from _thread import get_ident

    ours = [launch for launch in environment.running if launch.thread == get_ident()]
    return next(iter(ours or environment.running), None)


def place_of_event(environment: Environment | None, event: Event) -> Location:
    """The access, or else the directive of the kernel that made it."""
    in_process = environment is None or environment.table.unified
    if in_process and len(event.frames) == 1:
        place = place_of_call(event.frames[0])
    else:
        place = place_of_frames(event.frames, environment)
    launch = None if environment is None else running_launch(environment)
    if launch is None:
        return place
    directive = place_of(launch.arguments.directive)
    if place.line and (not place.function or place.function.startswith(("_Z", "__omp", "."))):
        return replace(place, function=directive.function)
    return place if place.line else directive


@functools.cache
def place_of(directive: Directive) -> Location:
    """A compiler's own line is the better one. The rest is from debug information."""
    code = code_at(directive.caller) if directive.caller else None
    frames = _inlined_frames(code) if code else []
    wanted = os.path.basename(directive.file)
    frame = next((each for each in frames if os.path.basename(each.file) == wanted), None)
    if frame is None and directive.file:
        return Location(os.path.abspath(directive.file), directive.line, 0, directive.function)
    frame = frame or next(iter(frames), Location())
    if not frame.line and (named := _KERNEL_NAME.match(directive.kernel)):
        function = _plain(named[1])  # a call that the optimiser merged still knows its file
        return Location(
            frame.file if frame.function == function else "", int(named[2]), 0, function
        )
    return Location(frame.file, directive.line or frame.line, 0, frame.function)


def is_structured(directive: Directive) -> bool:
    """`target data` makes the same calls as `enter data` and `exit data`; its text tells."""
    if directive.kind == "target":
        return True
    text = source_line(place_of(directive)) or ""
    return re.search(r"target[\s_]*data", text, re.IGNORECASE) is not None
