"""One OpenACC directive of the program, and the values of its operands."""

from __future__ import annotations

from typing import Final

from tofrom.abi import openacc
from tofrom.abi.openacc import Operands, Section
from tofrom.mapping.items import Directive, DirectiveKind
from tofrom.mapping.lists import NOTHING, appended
from tofrom.native.journal import Journal

_COMPUTE: Final = ("parallel", "serial", "kernels")
_KINDS: Final = {"exit data": DirectiveKind.EXIT, "update": DirectiveKind.UPDATE}

# The values of the clauses that have numbers, each after its clause's name.
Numbers = list[tuple[str, int]]


class Site:
    """`sections` and `numbers` are those of its latest execution."""

    def __init__(self, text: str, *, fortran: bool) -> None:
        name, line, slots = openacc.parse_site(text, fortran=fortran)
        self.name = name
        self.line = line
        self.slots = slots
        self.kind = _KINDS.get(name, DirectiveKind.ENTER)
        self.is_compute = name.removesuffix(" loop") in _COMPUTE
        self.is_region = self.is_compute or name in ("data", "host_data", "declare")
        self.is_for_devices = name in ("init", "set", "shutdown")
        clauses = {each.clause for each in slots}
        self.is_on_host = openacc.ON_HOST in clauses
        self.is_async = "async" in clauses
        self.waits = "wait" in clauses
        self.finalizes = "finalize" in clauses
        self.is_optional = "if_present" in clauses
        self.sections: list[Section] = NOTHING
        self.numbers: Numbers = NOTHING
        self._is_fortran = fortran
        self._address = 0
        self._reads = bytearray()
        self._beginnings: list[Directive] = []
        self._endings: list[Directive] = []

    def read(self, operands: Operands, journal: Journal, address: int, count: int) -> None:
        """In a loop the operands mostly stay the same, and seeing that is quicker than reading."""
        if not count or (address == self._address and journal.holds(self._reads)):
            return
        self.numbers = NOTHING
        journal.begin()
        try:
            operands.begin(address, count, is_fortran=self._is_fortran)
            for slot in self.slots:
                if slot.is_data:
                    operands.take_data(slot)
                elif slot.is_number:
                    self.numbers = appended(self.numbers, (slot.clause, operands.number()))
        finally:
            self._reads = journal.end()
        self._address, self.sections = address, operands.sections

    def directive(self, caller: int, *, is_end: bool) -> Directive:
        """An optimiser may have made several calls of one directive."""
        known = self._endings if is_end else self._beginnings
        for directive in known:
            if directive.caller == caller:
                return directive
        directive = Directive(DirectiveKind.EXIT if is_end else self.kind, "", self.line, caller)
        directive.openacc, directive.is_region = self.name, self.is_region
        known.append(directive)
        return directive
