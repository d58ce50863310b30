"""Clang's `lastprivate` and `linear` on combined constructs."""

from collections.abc import Iterator

from tofrom.toolchain.faults import rows, wording
from tofrom.toolchain.faults.combined import is_combined, unmapped
from tofrom.toolchain.faults.wording import Rewrite, names_in
from tofrom.toolchain.front_end import FrontEnd
from tofrom.toolchain.instrument.launches import LAUNCH
from tofrom.toolchain.ir.enumerations import Opcode, TypeKind
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.preprocessed import Preprocessed
from tofrom.toolchain.side import Repair

_UNMAPPED = "last-value-unmapped"
_AGGREGATES = (TypeKind.ARRAY, TypeKind.STRUCT)


def map_last_values(source: Preprocessed) -> Iterator[Rewrite]:
    """Clang hands such a scalar to the kernel by value, and so never gets its last value back."""
    for directive in filter(is_combined, source.directives):
        for name in dict.fromkeys(unmapped(source, directive, "lastprivate", "linear")):
            edit = wording.adding(directive, f"map(tofrom: {name})")
            yield wording.rewrite(source, directive, _UNMAPPED, name, edit)


def those_that_matter(module: Module, front_end: FrontEnd, repairs: list[Repair]) -> list[Repair]:
    """Clang maps arrays and structs by itself. One of its faults shows only in a GPU's code."""
    aggregates = {
        arrays.repair(_UNMAPPED, row.text)._replace(file="")
        for arrays in (rows.directives(module) if repairs else ())
        for row in arrays.rows()
        if row.base.opcode == Opcode.ALLOCA and row.base.allocated_type.kind in _AGGREGATES
    }
    repairs = [each for each in repairs if each._replace(file="") not in aggregates]
    source = front_end.source if module.function(LAUNCH) else None
    for directive in source.directives if source else ():
        names = names_in(directive, "lastprivate")
        if source and names and "distribute parallel for" in directive.name:
            place = source.place_of(directive.first_line)
            repairs.append(Repair("any-threads-last-value", ", ".join(names), *place))
    return repairs
