"""Where the host's objects begin and end, as the compiler commands have recorded it."""

from __future__ import annotations

from typing import Final

from tofrom.abi.arguments import Repaired
from tofrom.mapping.items import POINTER_SIZE
from tofrom.mapping.ranges import RangeIndex, Span
from tofrom.native.access import Process
from tofrom.native.layout import MODULE_CHECKED, MODULE_GLOBAL_WORDS, MODULE_WORDS, REPAIR_WORDS

GLOBAL: Final = "global"
STACK: Final = "stack"
HEAP: Final = "heap"


class HostObject(Span):
    def __init__(self, kind: str, begin: int, end: int, name: str = "") -> None:
        self.begin = begin
        self.end = end
        self.kind = kind
        self.name = name


class Module:
    """One source file's record: `struct tofrom_module` in native/instrumentation.h."""

    def __init__(self, process: Process, address: int) -> None:
        words = process.read_words(address, MODULE_WORDS)
        self.checked = words[0] >> 32 & MODULE_CHECKED != 0
        self.requirements = words[1]
        self.global_count = words[2]
        self.globals = words[3]
        self.repairs = words[4]
        self.next = words[5]


class HostObjects:
    def __init__(self, process: Process) -> None:
        self._process = process
        self._first_module = process.function("tofrom_modules")
        self._module_changes = process.function("tofrom_module_changes")
        self._stack_object = process.function("tofrom_stack_object")
        self._changes = 0  # how often files had come and gone when `_globals` was filled
        self._globals: RangeIndex[HostObject] = RangeIndex()

    def modules(self) -> list[Module]:
        modules: list[Module] = []
        address = self._first_module()
        while address:
            modules.append(Module(self._process, address))
            address = modules[-1].next
        return modules

    def repairs(self) -> list[Repaired]:
        """Those that have mattered to the run so far."""
        process, found = self._process, []
        for module in self.modules():
            slot = module.repairs
            while record := process.read_word(slot):
                matters, fault, subject, file, line = process.read_words(record, REPAIR_WORDS)
                if matters:
                    repaired = Repaired(process.read_string(fault), process.read_string(subject))
                    repaired.file, repaired.line = process.read_string(file), line
                    found.append(repaired)
                slot += POINTER_SIZE
        return found

    def global_at(self, address: int) -> HostObject | None:
        changes = self._module_changes()
        if changes != self._changes:
            self._changes = changes
            self._globals = RangeIndex()
            for module in self.modules():
                self._add_globals(module)
        return self._globals.containing(address)

    def object_at(self, address: int) -> HostObject | None:
        """A global, or a stack object of the calling thread."""
        found = self._stack_object(address)
        if found:
            words = self._process.read_words(found, 2)
            return HostObject(STACK, words[0], words[0] + words[1])
        return self.global_at(address)

    def _add_globals(self, module: Module) -> None:
        words = self._process.read_words(module.globals, MODULE_GLOBAL_WORDS * module.global_count)
        for at in range(0, len(words), MODULE_GLOBAL_WORDS):
            name = self._process.read_string(words[at + 2])
            found = HostObject(GLOBAL, words[at], words[at] + words[at + 1], name)
            # Files may disagree on the size of a common block, and the linker takes the largest.
            for other in self._globals.overlapping(found.begin, found.end):
                self._globals.remove(other)
                found.begin = min(found.begin, other.begin)
                found.end = max(found.end, other.end)
            self._globals.add(found)
