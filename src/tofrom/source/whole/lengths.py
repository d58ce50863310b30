"""Whether an array's length can be trusted, and what its own clauses say that it is."""

from __future__ import annotations

from collections.abc import Iterator

from tree_sitter import Node

from tofrom.source.directives import without_last_section
from tofrom.source.files import SourceFile
from tofrom.source.loops import is_loop
from tofrom.source.polynomials import parse_expression
from tofrom.source.syntax import ancestors, operator_of, text_of
from tofrom.source.whole.arrays import Array
from tofrom.source.whole.phrases import Phrase, has_effect, names_of, tokens_of, writes_to
from tofrom.source.whole.procedures import Name, Procedure
from tofrom.source.whole.tracing import Effect, Scope, Trace
from tofrom.source.whole.views import View, passed_up


def length_in_clauses(trace: Trace) -> Phrase | None:
    """In the words of its home, if all its kernels map it, and all from its start to one length."""
    lengths = set(_lengths_in(trace.root, ()))
    return lengths.pop() if len(lengths) == 1 else None


def _lengths_in(scope: Scope, callers: tuple[Scope, ...]) -> Iterator[Phrase | None]:
    procedure = scope.procedure
    for listing in scope.listings:
        text = listing.item.text
        first, colon, length = text[len(without_last_section(text)) + 1 : -1].partition(":")
        parsed = (
            parse_expression(procedure.file, length)
            if first.strip() in ("", "0") and colon
            else None
        )
        yield parsed and _in_words_of(procedure, listing.item.begin, *parsed)
    for touch in scope.touches:
        if touch.call and touch.inner and touch.inner not in callers:
            for each in _lengths_in(touch.inner, (*callers, scope)):
                yield passed_up(View((), each), touch.call, {}).length


def _in_words_of(procedure: Procedure, offset: int, snippet: SourceFile, node: Node) -> Phrase:
    return tokens_of(snippet, node, lambda name: procedure.resolve(text_of(snippet, name), offset))


def why_unsteady(array: Array, trace: Trace, view: View) -> str:
    """Nothing if its length has the same value for as long as the array is on the device."""
    length = () if view.is_whole else view.length or ()
    if has_effect(length):
        return "its length is the result of a call"
    kernels = [each.node for each in trace.root.touches if each.effect & Effect.KERNEL]
    first = kernels[0].start_byte if kernels else array.home.end
    for name in sorted(
        _deciding((*length, *view.loop)) - {array.shape.name}, key=lambda each: each.key
    ):
        if not _is_steady(array, trace, name, first):
            return f"its length depends on {name.text}, which may change"
    return ""


def _deciding(phrase: Phrase) -> set[Name]:
    """In `grid.rows` that is the member, since `&grid` is handed to all who work on it."""
    names = names_of(phrase)
    for root, sign, member in zip(phrase, phrase[1:], phrase[2:], strict=False):
        if sign in (".", "->") and isinstance(member, str) and member != "size":
            names = names - {root} | {Name(member, text=member)}
    return names


def _is_steady(array: Array, trace: Trace, name: Name, first_kernel: int) -> bool:
    """Nothing that runs after the allocation sets it, or else just one statement ever does."""
    program, home = trace.program, array.home
    procedures = program.procedures if name.is_wide or name.owner is None else [name.owner]
    writes = [(each, node) for each in procedures for node in writes_to(each, name)]
    moves = [each.node for each in trace.root.touches if each.effect & Effect.MOVES]
    births = [each.start_byte for each in moves if each.start_byte <= first_kernel]
    if array.birth is None or not array.view.length:
        born = first_kernel
    else:
        born = array.birth.start_byte if array.maker is home else max(births, default=0)
    calls = (each for each in program.calls_in(home) if each.node.end_byte > born)
    running = program.reached_from(each.callee for each in calls) if name.is_wide else set()
    later = [
        (each, node)
        for each, node in writes
        if (node.start_byte > born if each is home else each in running)
        if not (each is array.maker and array.birth and node.start_byte < array.birth.start_byte)
    ]
    if not later or len(writes) > 1 or later[0][0] in (home, array.maker):
        return not later
    procedure, node = later[0]
    is_looped = any(is_loop(procedure.file, each) for each in ancestors(node))
    return not is_looped and operator_of(procedure.file, node) in ("=", "&", "")
