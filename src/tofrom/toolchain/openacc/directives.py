"""Lowering all of a file's directives, each in the way of its kind."""

from tree_sitter import Node

from tofrom.source.openacc import COMPUTE
from tofrom.source.syntax import descendants, operands, text_of
from tofrom.toolchain.front_end import FrontEnd
from tofrom.toolchain.openacc import compute, declarations, host_data, loops
from tofrom.toolchain.openacc.calls import CCalls
from tofrom.toolchain.openacc.constructs import Construct, procedure_of
from tofrom.toolchain.openacc.text import Text
from tofrom.toolchain.openacc.unit import Unit
from tofrom.toolchain.preprocessed import Preprocessed


def lowered(front_end: FrontEnd, text: Text) -> Preprocessed:
    unit = Unit(front_end, text)
    if isinstance(unit.calls, CCalls):
        unit.edits.append(text.replaced(0, 0, unit.calls.declarations))
    declarations.lower_routines(unit)
    for construct in unit.constructs:
        if construct.parent is None and construct.name != "routine":
            _lower(unit, construct)
    if unit.is_fortran:
        declarations.follow_allocations(unit)
        for procedure in dict.fromkeys(procedure_of(each.holder) for each in unit.constructs):
            if procedure is not None:
                _end_regions_of(unit, procedure)
    return text.edited(unit.edits)


def _lower(unit: Unit, construct: Construct) -> None:
    name, begin = construct.name, construct.begin
    if construct.kind in COMPUTE:
        compute.lower(unit, construct)
    elif name in ("loop", "atomic", "cache"):
        loops.lower_orphan(unit, construct)
    elif name == "declare":
        declarations.lower_declare(unit, construct)
    elif name in ("data", "host_data"):
        _lower_region(unit, construct)
    elif name != "routine":
        arguments, condition = unit.arguments_of(construct), unit.condition_of(construct)
        unit.replace(construct, *unit.calls.standalone(name, begin, arguments, condition))


def _lower_region(unit: Unit, construct: Construct) -> None:
    arguments, condition = unit.arguments_of(construct), unit.condition_of(construct)
    opening, closing = host_data.with_device_addresses(unit, construct)
    unit.replace(
        construct,
        *unit.calls.opening(construct.name, construct.begin, arguments, condition),
        *opening,
    )
    for child in construct.children:
        _lower(unit, child)
    unit.close(construct, *closing, *unit.calls.closing(construct.begin))


def _end_regions_of(unit: Unit, procedure: Node) -> None:
    """Fortran has no way to run code at the end of a scope, so each way out gets the calls."""
    own = [each for each in reversed(unit.constructs) if procedure_of(each.holder) == procedure]

    def endings(offset: int) -> list[str]:
        regions = [e for e in own if e.name == "declare" or (e.name == "data" and e.holds(offset))]
        return [line for each in regions for line in declarations.ending_of(unit, each)]

    for node in descendants(procedure):
        is_return = node.type == "keyword_statement" and procedure_of(node) == procedure
        is_return = is_return and text_of(unit.text.code, node).lower().startswith("return")
        if is_return and (lines := endings(node.start_byte)):
            unit.edits += unit.text.around(node, lines, [])
    parts = operands(procedure)
    last = next((each for each in parts if each.type == "internal_procedures"), parts[-1])
    if lines := endings(last.start_byte):
        unit.edits += list(unit.text.around(last, lines, []))[:1]
