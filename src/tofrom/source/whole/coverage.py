"""Which elements a step touches, where its loops and subscripts say that exactly."""

from __future__ import annotations

from tofrom.source.polynomials import Polynomial, parse_polynomial
from tofrom.source.references import assigned_in, names_in, reference_of
from tofrom.source.sections import Section, sweep, union
from tofrom.source.syntax import operands, text_of
from tofrom.source.whole.allocations import in_elements
from tofrom.source.whole.phrases import Phrase, expansions, has_effect, phrase_of, spelled
from tofrom.source.whole.procedures import last_identifier
from tofrom.source.whole.steps import Step, block_of, leaves
from tofrom.source.whole.tracing import Effect, Scope, Touch
from tofrom.source.whole.views import View, passed_down

_ACCESSES = Effect.HOST | Effect.KERNEL


def _accesses(scope: Scope, step: Step) -> list[Touch]:
    return [each for each in scope.touches_in(step.begin, step.end) if each.effect & _ACCESSES]


def _sections(scope: Scope, step: Step) -> list[Section]:
    """One for each access, in words that hold just outside the step. None if any is not exact."""
    file, sections = scope.procedure.file, []
    for touch in _accesses(scope, step):
        use = None if touch.call or scope.trace.shape.is_table else reference_of(file, touch.node)
        if use is None or use.array != use.root or not use.subscripts:
            return []
        section = sweep(use, lambda loop: loop.start_byte >= step.begin)
        is_flat = file.is_fortran or len(use.subscripts) == 1
        if not (is_flat and section and section.is_exact and section.statement == step.nodes[0]):
            return []
        sections.append(section)
    return sections


def exact_section(scope: Scope, step: Step) -> Section | None:
    sections = _sections(scope, step)
    section = union(sections) if len({each.reference.key for each in sections}) == 1 else None
    return section if section and section.is_exact else None


def single_elements(scope: Scope, step: Step) -> list[tuple[str, Effect]]:
    """A list item for each access, if each is to one element that its own statement cannot move."""
    sections, touches = _sections(scope, step), _accesses(scope, step)
    changed = assigned_in(scope.procedure.file, step.nodes[0])
    for section in sections:
        subscripts = section.reference.subscripts
        is_steady = not any(names_in(scope.procedure.file, each) & changed for each in subscripts)
        if not is_steady or not all(each and each.is_single for each in section.spans):
            return []
        if any(has_effect(phrase_of(scope.procedure, each)) for each in subscripts):
            return []
    return [
        (section.item() or "", touch.effect)
        for section, touch in zip(sections, touches, strict=False)
    ]


def overwrites(scope: Scope, step: Step, view: View) -> bool:
    """Whether the step gives every element a value before it reads any."""
    file, touches = scope.procedure.file, _accesses(scope, step)
    if scope.trace.root.effect & Effect.SWAPS or view.loop or not touches:
        return False
    first = touches[0]
    is_simple = step.nodes[0].type in (
        "expression_statement",
        "assignment_statement",
        "subroutine_call",
    )
    if len(touches) == 1 and first.call and first.inner and is_simple:
        return _callee_overwrites(first.inner, passed_down(view, first.call))
    if any(each.effect & (Effect.HOST_READS | Effect.KERNEL_READS) for each in touches):
        return False
    if is_simple and first.use and phrase_of(scope.procedure, first.node) == view.base:
        return file.is_fortran or _fills(scope, first, view)
    section = exact_section(scope, step)
    if section is None or section.reference.name.lower() != spelled(view.base).lower():
        return False
    if file.is_fortran:
        return not any(section.spans)
    span = section.spans[0]
    return (
        span is not None
        and span.low.constant == 0
        and span.high + 1 in _values_of(scope, view.length)
    )


def _callee_overwrites(scope: Scope, view: View) -> bool:
    procedure = scope.procedure
    if procedure.file.is_fortran and any(each in procedure.parameters for each in view.names):
        return False  # a dummy may be only a part of its actual argument
    for step in block_of(procedure, procedure.body).steps:
        if _accesses(scope, step):
            return overwrites(scope, step, view)
        if leaves(procedure, step):
            break
    return False


def _fills(scope: Scope, touch: Touch, view: View) -> bool:
    """By `memset` or `memcpy`, with the array's own size."""
    file, call = scope.procedure.file, touch.use.holder if touch.use else None
    if call is None or text_of(file, last_identifier(operands(call)[0])) not in (
        "memset",
        "memcpy",
    ):
        return False
    size = phrase_of(scope.procedure, operands(operands(call)[-1])[-1])
    if view.is_whole and size in (("sizeof", *view.base), ("sizeof", "(", *view.base, ")")):
        return True
    length = in_elements(size, view.base, view.element)
    return not _values_of(scope, length).isdisjoint(_values_of(scope, view.length))


def _values_of(scope: Scope, phrase: Phrase | None) -> set[Polynomial | None]:
    texts = map(spelled, expansions(phrase)) if phrase else ()
    return {parse_polynomial(scope.procedure.file, each) for each in texts} - {None}
