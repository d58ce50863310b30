"""The DO statements that a Fortran loop directive governs."""

from typing import NamedTuple

from tofrom.source.directives import WrittenDirective
from tofrom.toolchain.faults import wording
from tofrom.toolchain.preprocessed import Preprocessed


class Control(NamedTuple):
    """`end` is the offset after the statement."""

    variable: str
    first: str
    last: str
    step: str
    end: int


def controls_of(source: Preprocessed, directive: WrittenDirective) -> list[Control]:
    """The outermost first. If `collapse` names a constant, all the tightly nested ones."""
    from tofrom.source.syntax import descendants, operands, text_of  # Its parser is slow to import.

    found = wording.region(source, directive)
    inside = descendants(found.statements[0]) if found else ()
    nodes = [each for each in inside if each.type == "loop_control_expression"]
    if depth := depth_of(directive):
        nodes = nodes[:depth] if len(nodes) >= depth else []
    else:
        nodes = [
            each
            for at, each in enumerate(nodes)
            if each.start_point.row <= directive.first_line + at
        ]
    controls = []
    for node in nodes:
        index, first, last, step, *_ = *(text_of(source.file, each) for each in operands(node)), "1"
        controls.append(Control(index, first, last, step, node.end_byte))
    return controls


def depth_of(directive: WrittenDirective) -> int:
    """0 unless it is given in digits."""
    depth = next(iter(wording.names_in(directive, "collapse")), "1")
    return int(depth) if depth.isdigit() else 0


def inner_indices(source: Preprocessed, directive: WrittenDirective) -> set[str]:
    """Those of the other DO loops in its body, unless a `block` in there declares them."""
    from tofrom.source.declarations import declaration_in
    from tofrom.source.syntax import descendants, operands, text_of

    found = wording.region(source, directive)
    nodes = list(descendants(found.statements[0])) if found else []
    controls = (each for each in nodes if each.type == "loop_control_expression")
    names = {
        text_of(source.file, operands(each)[0]).lower()
        for each in controls
        if each.parent and each.parent.type.startswith("do_")
    }
    names -= {each.variable.lower() for each in controls_of(source, directive)}
    blocks = [each for each in nodes if each.type == "block_construct"]
    return {
        name
        for name in names
        if not any(declaration_in(source.file, each, name) for each in blocks)
    }
