"""`host_data`, as a `target data` region that only looks addresses up."""

from collections.abc import Iterator

from tofrom.abi.openacc import split_member
from tofrom.source.directives import without_last_section
from tofrom.source.syntax import ancestors, text_of
from tofrom.toolchain.openacc.calls import CALLS_MODULE, root_of
from tofrom.toolchain.openacc.constructs import Construct
from tofrom.toolchain.openacc.symbols import is_pointer_in_c
from tofrom.toolchain.openacc.unit import Unit
from tofrom.toolchain.preprocessed import Edit


def with_device_addresses(unit: Unit, construct: Construct) -> tuple[list[str], list[str]]:
    """The lines around its statements. OpenMP takes no member here, so each gets a name."""
    clauses: dict[str, None] = {}
    aliases: list[str] = []
    for number, item in enumerate(construct.items("use_device")):
        symbol, name = unit.listed_symbol(item, construct), root_of(item)
        is_pointer = symbol.is_pointer or not (symbol.is_scalar or symbol.is_aggregate)
        if split_member(item)[0]:
            name, is_pointer = f"tofrom_acc_{construct.begin}_{number}", True
            definition, use = _alias(unit, name, without_last_section(item))
            aliases.append(definition)
            unit.edits += _replacements(unit, construct, without_last_section(item), use)
        kind = "ptr" if is_pointer and not unit.is_fortran else "addr"
        clauses[f"use_device_{kind}({name})"] = None
    if not clauses:
        return [], []
    directive = unit.text.omp("target data device(tofrom_acc_device())", *clauses)
    if not unit.is_fortran:
        return [*aliases, directive, "{"], ["}"]
    opening = ["block", f"use {CALLS_MODULE}", *aliases, "continue", directive, "continue"]
    closing = [unit.text.omp("end target data"), *["end associate"] * len(aliases), "end block"]
    return opening, closing


def _alias(unit: Unit, name: str, member: str) -> tuple[str, str]:
    """The line that defines the name, and the expression that then stands for the member."""
    if unit.is_fortran:
        return f"associate ({name} => {member})", name
    is_pointer = is_pointer_in_c(member, is_cxx=unit.is_cxx)
    definition = f"void *{name} = {is_pointer} ? *(void **)&({member}) : (void *)&({member});"
    return definition, f"(*(__typeof__(&({member})))({is_pointer} ? (void *)&{name} : {name}))"


def _replacements(unit: Unit, construct: Construct, member: str, text: str) -> Iterator[Edit]:
    for use in unit.uses_inside(construct):
        whole = use.reference.node
        for node in ancestors(use.reference.root):
            if node.start_byte < whole.start_byte or node.end_byte > whole.end_byte:
                break
            if unit.key(text_of(unit.text.code, node)) == unit.key(member):
                yield Edit(node.start_byte, node.end_byte, text)
