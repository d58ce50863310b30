"""What wording may look at: the process, its devices, the checker's records and the source."""

from __future__ import annotations

import functools
import itertools
import os
from collections.abc import Callable
from dataclasses import replace

from tofrom.abi.objects import GLOBAL, HostObject, HostObjects
from tofrom.check.records import Record, Records
from tofrom.debuginfo.lines import Code, Frame, Symbolizer, kernel_origin, may_have_lines
from tofrom.devices.device import LoadedImage
from tofrom.events.environment import Environment, Launch, in_use
from tofrom.events.evidence import Access
from tofrom.mapping.entries import Entry
from tofrom.mapping.items import Directive, DirectiveKind
from tofrom.native.access import Process
from tofrom.native.layout import MAX_FRAMES, REMEMBERED_FRAMES
from tofrom.report.finding import Location
from tofrom.report.sources import relative_path
from tofrom.source.directives import directive_at


class Scene:
    """`records` gives the checker's records, or None while there is no checker."""

    def __init__(
        self,
        process: Process,
        environments: list[Environment | None],
        objects: HostObjects,
        records: Callable[[], Records | None],
    ) -> None:
        self.process = process
        self.objects = objects
        self._environments = environments
        self._records = records
        self._backtrace = process.function("tofrom_backtrace")
        self._new_memory_file = process.function("tofrom_new_memory_file")
        self._remember_stack = process.function("tofrom_remember_stack")
        self._remembered_frames = process.function("tofrom_remembered_frames")
        self._symbolizer = Symbolizer(process.read_string(process.function("tofrom_symbolizer")()))
        self._image_files: dict[LoadedImage, str] = {}
        self._places: dict[Directive, Location] = {}

    @property
    def environments(self) -> list[Environment]:
        return in_use(self._environments)

    @property
    def is_checked(self) -> bool:
        return self._records() is not None

    def record_of(self, entry: Entry) -> Record | None:
        records = self._records()
        return None if records is None else records.live.get(entry)

    def has_fetched_since(self, record: Record) -> bool:
        """Whether any kernel's results have come back since one first wrote this mapping."""
        records = self._records()
        return records is not None and records.fetches > record.earlier_fetches

    def launch_stack(self, launch: Launch) -> int:
        return launch.stack or self._remember_stack(launch.arguments.directive.caller)

    def remembered(self, stack: int) -> list[int]:
        """The return addresses of a stack that was remembered by its number."""
        buffer = bytearray(8 * REMEMBERED_FRAMES)
        count = self._remembered_frames(stack, self.process.address_of(buffer))
        return list(memoryview(buffer).cast("q")[:count])

    def calls_from(self, caller: int) -> list[int]:
        """This thread's return addresses, from that one outwards."""
        buffer = bytearray(8 * MAX_FRAMES)
        count = self._backtrace(caller, self.process.address_of(buffer), MAX_FRAMES) & 0xFF
        return list(memoryview(buffer).cast("q")[:count])

    def calls_of(self, access: Access) -> list[int]:
        environment, frames = access.environment, access.trap.frames
        in_process = environment is None or environment.table.unified
        return self.calls_from(frames[0]) if in_process and len(frames) == 1 else frames

    def frames_at(
        self, addresses: list[int], environment: Environment | None = None
    ) -> list[tuple[Frame, Code]]:
        """Those in the user's own source, inlined ones too."""
        codes = [code for each in addresses if (code := self.code_at(each, environment))]
        return [
            (frame, code)
            for code in codes
            for frame in self._symbolizer.frames(code)
            if frame.line and frame.is_users
        ]

    def function_at(self, address: int) -> Frame | None:
        """Where the host function that starts at the address is defined."""
        code = self.code_at(address + 1)  # the symbolizer is asked about return addresses
        return next(iter(self._symbolizer.frames(code)[-1:]), None) if code else None

    def start_of_function(self, address: int, environment: Environment | None) -> str:
        """Tells the code of one function from the next, even if both are kernels of one name."""
        code = self.code_at(address, environment)
        return "".join(each.start for each in self._symbolizer.frames(code)[-1:]) if code else ""

    def code_at(self, address: int, environment: Environment | None = None) -> Code | None:
        """With an environment, the address is from one of its kernels."""
        for each in self.environments:
            for image in each.images():
                if image.bias <= address < image.end:
                    return Code(self._image_file(image), address - image.bias)
        in_process = environment is None or environment.table.unified
        file = self.process.file_at(address) if in_process else None
        return file and Code(file[1] or f"/proc/{os.getpid()}/exe", address - file[0])

    def _image_file(self, image: LoadedImage) -> str:
        if image not in self._image_files:
            name = b"tofrom-image"
            file = self._new_memory_file(self.process.address_of(name))
            if file < 0:
                return ""
            with open(file, "wb", closefd=False) as stream:
                stream.write(self.process.try_read(image.image.begin, image.image.size) or b"")
            self._image_files[image] = f"/proc/{os.getpid()}/fd/{file}"
        return self._image_files[image]

    def global_at(self, address: int) -> HostObject | None:
        """From the compiler commands' records, or else from the symbol table."""
        from tofrom.debuginfo.symbols import data_symbol_at  # its library is slow to import

        if found := self.objects.global_at(address):
            return found
        code = self.code_at(address)
        symbol = code and data_symbol_at(*code)
        if not code or not symbol:
            return None
        begin = address - (code.address - symbol.address)
        return HostObject(GLOBAL, begin, begin + symbol.size, symbol.name)

    @functools.cached_property
    def sources(self) -> list[str]:
        """Those of the executable, and of the libraries that offload."""
        from tofrom.debuginfo.sources import sources_of  # its library is slow to import

        libraries = (each for environment in self.environments for each in environment.libraries)
        symbols = (symbol for each in libraries for symbol in (each.variables or each.kernels)[:1])
        codes = filter(None, (self.code_at(each.address) for each in symbols))
        binaries = dict.fromkeys([f"/proc/{os.getpid()}/exe", *(each.path for each in codes)])
        found = (sources_of(each) or [] for each in binaries if may_have_lines(each))
        return list(dict.fromkeys(itertools.chain.from_iterable(found)))

    def place_of_frames(
        self, frames: list[int], environment: Environment | None = None
    ) -> Location:
        """The innermost frame in the user's own source."""
        for frame, _ in self.frames_at(frames, environment):
            return Location(frame.file, frame.line, frame.column, frame.function)
        return Location()

    def place_of_call(self, caller: int) -> Location:
        """For a call that this thread is still inside."""
        return self.place_of_frames(self.calls_from(caller))

    def describe_call(self, caller: int) -> str:
        """`file:line: `, to go before a message, if it can be found."""
        place = self.place_of_call(caller)
        return f"{relative_path(place.file)}:{place.line}: " if place.line else ""

    def place_of_access(self, access: Access) -> Location:
        """The access, or else the directive of the kernel that made it."""
        place = self.place_of_frames(self.calls_of(access), access.environment)
        if access.launch is None:
            return place
        directive = self.place_of(access.launch.arguments.directive)
        if place.line and (not place.function or place.function.startswith(("_Z", "__omp", "."))):
            return replace(place, function=directive.function)
        return place if place.line else directive

    def place_of(self, directive: Directive) -> Location:
        if directive not in self._places:
            self._places[directive] = self._find_place(directive)
        return self._places[directive]

    def line_of(self, directive: Directive) -> tuple[str, int]:
        place = self.place_of(directive)
        return place.file, place.line

    def _find_place(self, directive: Directive) -> Location:
        """A compiler's own line is the better one. The rest is from debug information."""
        code = self.code_at(directive.caller) if directive.caller else None
        frames = [
            Location(each.file, each.line, 0, each.function)
            for each in (self._symbolizer.frames(code) if code else [])
        ]
        wanted = os.path.basename(directive.file)
        frame = next((each for each in frames if os.path.basename(each.file) == wanted), None)
        if frame is None and directive.file:
            return Location(os.path.abspath(directive.file), directive.line, 0, directive.function)
        frame = frame or next(iter(frames), Location())
        if not frame.line and (origin := kernel_origin(directive.kernel)):
            function, line = origin  # a call that the optimiser merged still knows its file
            return Location(frame.file if frame.function == function else "", line, 0, function)
        return replace(frame, line=directive.line or frame.line)

    def is_structured(self, directive: Directive, place: Location | None = None) -> bool:
        """Is it a region? `target data` makes the same calls as `enter data` and `exit data`."""
        if directive.kind not in (DirectiveKind.ENTER, DirectiveKind.EXIT):
            return directive.kind is DirectiveKind.TARGET
        if directive.is_region is not None:
            return directive.is_region
        place = place or self.place_of(directive)
        written = directive_at(place.file, place.line)
        return written is not None and written.name in ("target data", "end target data")
