"""Which of the program's variables leads to an address, asked of the stopped program itself."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator
from typing import Final, NamedTuple

from tofrom.debuginfo import paths
from tofrom.debuginfo.layouts import is_pointer_at
from tofrom.debuginfo.lines import Code, may_have_lines
from tofrom.debuginfo.locations import Moment
from tofrom.debuginfo.paths import Memory, Part, Target
from tofrom.debuginfo.roots import Root, frame_roots, global_roots
from tofrom.debuginfo.wording import byte_name, range_name
from tofrom.diagnose.scene import Scene
from tofrom.native.layout import HEAP_BLOCK_WORDS, LIVE_FRAME_WORDS, STACK_REGISTER
from tofrom.source.directives import without_section

_MOST_LIVE_FRAMES: Final = 256
_LARGEST_BLOCK: Final = 1 << 36
_LARGEST_BLOCK_OF_STRUCTS: Final = 1 << 24


class Block(NamedTuple):
    """From the heap. `stack` is the number of the call stack that allocated it."""

    begin: int
    end: int
    stack: int


class Owner:
    """The storage of a variable, or of what its pointers lead to."""

    def __init__(self, part: Part) -> None:
        self._part = part
        self.begin = part.address
        self.place = part.place
        self.common_block = part.root.common_block

    def element(self, address: int) -> str:
        return byte_name(self.place, address - self.begin)

    def section(self, begin: int, end: int) -> str:
        return range_name(self.place, begin - self.begin, end - begin)

    def name(self, address: int) -> str:
        """The array or scalar that the byte is in."""
        element = self.element(address)
        return self.place.name if " " in element else without_section(element)

    def has_pointer_at(self, address: int) -> bool:
        return is_pointer_at(self.place.layout, address - self.begin)


class Owners:
    """Good for one stop of the program, on the thread that made it."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._heap_block = scene.process.function("tofrom_heap_block")
        self._memory = Memory(scene.process.try_read, self._block_of_structs)

    def block_at(self, address: int, reach: int = _LARGEST_BLOCK) -> Block | None:
        if not self._scene.is_checked or self._scene.objects.object_at(address):
            return None
        found = bytearray(8 * HEAP_BLOCK_WORDS)
        is_found = self._heap_block(address, reach, self._scene.process.address_of(found))
        return Block(*memoryview(found).cast("q")) if is_found else None

    def _block_of_structs(self, address: int) -> tuple[int, int] | None:
        block = self.block_at(address, _LARGEST_BLOCK_OF_STRUCTS)
        return block and (block.begin, block.end)

    def owner_of(self, address: int, begin: int, base: int = 0) -> Owner | None:
        """The address is in storage that starts at `begin` or before, and was mapped from `base`.

        Globals come first, and then the outermost frames, which have the most lasting names.
        """
        part = paths.find_owner(self._memory, self._groups(), self._target(address, begin, base))
        return part and Owner(part)

    def aliases_in(self, code: Code, address: int, begin: int) -> list[Owner]:
        """Every way to the address from the variables of the frame that runs this code."""
        moments = [moment for at, moment in self._frames if at == code]
        functions = (frame_roots(code.path, moments[0]) if moments else None) or []
        roots = [root for each in functions for root in each]
        parts = paths.find_all(self._memory, roots, self._target(address, begin, 0))
        return [Owner(part) for part in parts or []]

    def everything(self) -> list[Part]:
        roots = (root for group in self._groups() for root in group)
        return paths.reachable(self._memory, roots) or []

    def _target(self, address: int, begin: int, base: int) -> Target:
        storage = self._scene.objects.object_at(begin) or self.block_at(begin)
        floor = storage.begin if storage else base if 0 < base < begin else begin
        return Target(address, floor, base)

    def _groups(self) -> Iterator[list[Root]]:
        files = {code.path: moment.bias for code, moment in self._frames}
        for environment in self._scene.environments:
            for library in environment.libraries:
                for symbol in (library.variables or library.kernels)[:1]:
                    if code := self._scene.code_at(symbol.address):
                        files.setdefault(code.path, symbol.address - code.address)
        for path, bias in files.items():
            if may_have_lines(path):
                yield global_roots(path, Moment(self._memory.read, bias)) or []
        for code, moment in reversed(self._frames):
            yield from reversed(frame_roots(code.path, moment) or [])

    @functools.cached_property
    def _frames(self) -> list[tuple[Code, Moment]]:
        """This thread's frames in code with debug information, innermost first."""
        process = self._scene.process
        buffer = bytearray(8 * LIVE_FRAME_WORDS * _MOST_LIVE_FRAMES)
        count = process.function("tofrom_live_frames")(
            process.address_of(buffer), _MOST_LIVE_FRAMES
        )
        words = memoryview(buffer).cast("q")
        records = [words[n * LIVE_FRAME_WORDS :][:LIVE_FRAME_WORDS] for n in range(count)]
        frames = []
        for (address, known, *values), caller in itertools.pairwise(records):
            code = self._scene.code_at(address)
            if code is not None and may_have_lines(code.path):
                registers = {n: value for n, value in enumerate(values) if known >> n & 1}
                top = caller[2 + STACK_REGISTER]
                bias = address - code.address
                frames.append(
                    (code, Moment(process.try_read, bias, code.address - 1, registers, top))
                )
        return frames
