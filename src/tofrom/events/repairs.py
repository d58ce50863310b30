"""Evidence of what the compiler commands have repaired, or had no chance to."""

from __future__ import annotations

from tofrom.abi.arguments import Repaired
from tofrom.events.evidence import Evidence
from tofrom.mapping.items import Directive


class Repair(Evidence):
    def __init__(self, repaired: Repaired) -> None:
        self.repaired = repaired

    def site(self) -> object:
        repaired = self.repaired
        return (repaired.fault, repaired.subject, repaired.directive, repaired.file, repaired.line)


class BuiltByPlainFlang(Evidence):
    """`directive` is the first kernel that ran."""

    def __init__(self, directive: Directive) -> None:
        self.directive = directive

    def site(self) -> object:
        return BuiltByPlainFlang


def is_fortran_kernel(symbol: str) -> bool:
    """It is named after its procedure, whose name Flang begins with `_Q` or ends with `_`."""
    return "__Q" in symbol or symbol.rpartition("_l")[0].endswith("_")
