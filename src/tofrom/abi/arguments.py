"""A construct, with what the compiler wants back from it."""

from __future__ import annotations

from typing import Final

from tofrom.abi.derived_types import Whole
from tofrom.mapping.items import NAMELESS, AttachRequest, Construct, Directive, Item

# Flags of kernel parameters that never enter the table.
PRIVATE: Final = 0x80
LITERAL: Final = 0x100


class Returned:
    """use_device_ptr or use_device_addr: the item's device address goes to `slot`."""

    def __init__(self, slot: int, item: Item, null_if_absent: bool) -> None:
        self.slot = slot
        self.item = item
        self.null_if_absent = null_if_absent


class Repaired:
    """A repair that made a difference. `fault` is a key of report/compiler_faults.toml."""

    def __init__(self, fault: str, subject: str, directive: Directive | None = None) -> None:
        self.fault = fault
        self.subject = subject
        self.directive = directive
        self.file = ""  # These give the place if there is no directive.
        self.line = 0
        self.name = NAMELESS  # of a list item, which may give the subject that Flang left out


class Arguments(Construct):
    def __init__(self, directive: Directive) -> None:
        super().__init__(directive)
        self.parameters: list[Item] = []
        self.privates: list[Item] = []
        self.private_requests: list[AttachRequest] = []  # pointers that may lie inside `privates`
        self.returned: list[Returned] = []
        self.wholes: list[Whole] = []  # objects of Fortran derived types
        self.repeatable = True  # whether the arrays alone, and the pointers' values, decide it
        self.runs_mapper = False  # which may read anything at all
        self.movable = True  # whether other addresses and sizes would decode the same way
        self.rows: list[Item] = []  # one for each place in the arrays
        self.attach_rows: list[int] = []  # those that ask for an attachment
        self.running = False
        self.repaired: Repaired | None = None

    def note_repair(self, fault: str, item: Item) -> None:
        if self.repaired is None:
            self.repaired = Repaired(fault, item.name.text, self.directive)
            self.repaired.name = item.name
