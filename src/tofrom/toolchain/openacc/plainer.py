"""Rewriting Fortran's OpenACC into the plainer OpenACC that the lowering knows."""

from collections.abc import Iterator

from tree_sitter import Node

from tofrom.source.loops import head_of, is_concurrent
from tofrom.source.openacc import COMPUTE
from tofrom.source.syntax import ancestors, descendants, operands, text_of, tree_of
from tofrom.toolchain.faults import wording
from tofrom.toolchain.openacc import grammar
from tofrom.toolchain.openacc.constructs import Construct, constructs_of
from tofrom.toolchain.openacc.text import Text
from tofrom.toolchain.preprocessed import Edit

# A routine would get only a copy of its argument's descriptor, but a directive finds the original.
ATTACHING = {
    "acc_attach": "enter data attach",
    "acc_detach": "exit data detach",
    "acc_detach_finalize": "exit data finalize detach",
}


def plainer(text: Text) -> Text:
    content = text.code.content.lower() if text.is_fortran else b""
    edits: list[Edit] = []
    if b"acc_attach" in content or b"acc_detach" in content:
        edits += _attachments(text)
    constructs = constructs_of(text, grammar.directives_of(text)) if text.is_fortran else []
    loops = [each for each in constructs if each.is_loop]
    for construct in loops:
        # Outside a kernel, a plain loop would change the variables that have its indices' names.
        is_in_kernel = any(each.kind in COMPUTE for each in construct.outwards())
        if is_in_kernel and is_concurrent(construct.statements[0]) and not construct.clauses("seq"):
            edits += _counted_loops(text, construct)
    inner = (each.statements[0] for each in loops if _ends_with_outer_loop(each.statements[0]))
    for nest in dict.fromkeys(map(_outermost_with_its_label, inner)):
        edits += _separate_ends(text, nest)
    return text.with_edits(edits)


def _ends_with_outer_loop(loop: Node) -> bool:
    """As in `do 10 j = ...`, `do 10 i = ...`, `10 continue`."""
    label = operands(loop)[-1].child_by_field_name("do_label")
    return label is not None and label.type == "do_label_virtual"


def _outermost_with_its_label(loop: Node) -> Node:
    return next(e for e in ancestors(loop) if e.type == "do_loop" and not _ends_with_outer_loop(e))


def _separate_ends(text: Text, outermost: Node) -> Iterator[Edit]:
    """Flang cannot parse an OpenMP loop that shares its last statement with a loop around it."""
    inner = (each for each in descendants(outermost) if each.type == "do_loop")
    nest = [
        e for e in inner if _ends_with_outer_loop(e) and _outermost_with_its_label(e) == outermost
    ]
    for loop in (outermost, *nest):
        label, control, *_ = operands(head_of(loop))
        yield Edit(label.start_byte, control.start_byte, " ")
    yield text.after(outermost.end_byte, *["end do"] * (1 + len(nest)))


def _attachments(text: Text) -> Iterator[Edit]:
    for call in (e for e in descendants(tree_of(text.code)) if e.type == "subroutine_call"):
        callee, *lists = operands(call)
        directive = ATTACHING.get(text_of(text.code, callee).lower().removesuffix("_async"))
        if directive is None or not lists:
            continue
        values = [
            text_of(text.code, operands(each)[-1] if each.type == "keyword_argument" else each)
            for each in operands(lists[0])
        ]
        clauses = (
            f"{name}({each})" for name, each in zip((directive, "async"), values, strict=False)
        )
        before, after = text.around(call, [], [f"!$acc {' '.join(clauses)}"])
        yield from (before, Edit(call.start_byte, lists[0].end_byte, "continue"), after)


def _counted_loops(text: Text, construct: Construct) -> Iterator[Edit]:
    """OpenMP cannot share out a `do concurrent`, so it becomes a nest of loops.

    One that declares its own indices, or has `local_init`, is left to run in sequence.
    """
    loop = construct.statements[0]
    statement = next(e for e in descendants(loop) if e.type == "concurrent_statement")
    header, *localities = operands(statement)
    clauses = [_clause_for(text, each) for each in localities]
    if header.child_by_field_name("type") or None in clauses:
        return
    controls = [
        f"{variable} = {', '.join(bounds)}"
        for each in operands(header)
        if each.type == "concurrent_control"
        for variable, *bounds in [[text_of(text.code, part) for part in operands(each)]]
    ]
    masks = [text_of(text.code, e) for e in operands(header) if e.type == "concurrent_mask"]
    # The statement itself stays the innermost loop, so that `cycle` keeps its meaning.
    innermost, *outer = controls
    yield from map(wording.dropping, construct.clauses("collapse", "tile", "auto", "independent"))
    added = ["independent", f"collapse({len(controls)})", *filter(None, clauses)]
    yield wording.adding(construct.directive, " ".join(added))
    yield text.replaced(loop.start_byte, loop.start_byte, *(f"do {e}" for e in reversed(outer)))
    skips = wording.lines(*(f"if (.not. ({each})) cycle" for each in masks))
    yield Edit(statement.start_byte, statement.end_byte, f" {innermost}{skips}")
    yield text.after(loop.end_byte, *["end do"] * len(outer))


def _clause_for(text: Text, locality: Node) -> str | None:
    """Empty if it needs none, and None if OpenACC has none."""
    word, _, rest = text_of(text.code, locality).partition("(")
    word = word.strip().lower()
    if word == "local_init":
        return None
    clause = {"local": "private", "reduce": "reduction"}.get(word)
    return f"{clause}({rest}" if clause else ""
