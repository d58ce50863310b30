"""Running a front end, and running it again on an edited source where that repairs a fault."""

import bisect
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from tofrom.errors import Miscompiled
from tofrom.source.directives import WrittenDirective
from tofrom.toolchain.faults import (
    broadcasts,
    clauses,
    components,
    dependences,
    last_values,
    linear,
    loop_constructs,
    privates,
    refusals,
    schedules,
    simd,
    tasks,
    teams,
    wording,
)
from tofrom.toolchain.faults.wording import Rewrite
from tofrom.toolchain.front_end import FrontEnd
from tofrom.toolchain.jobs import JobFailedError, attempt, show
from tofrom.toolchain.preprocessed import Preprocessed
from tofrom.toolchain.side import DeviceNotes, Repair

_Rewriter = Callable[[Preprocessed], Iterable[Rewrite]]


def _leave_out_bound_calls(source: Preprocessed, refusal: Repair) -> Iterator[Rewrite]:
    from tofrom.toolchain.faults import bound_calls  # Its parser is slow to import.

    return bound_calls.leave_out(source, refusal)


# Each takes away what made it act, so that to apply one twice changes nothing.
_FOR_CLANG: tuple[_Rewriter, ...] = (
    last_values.map_last_values,
    tasks.share_in_taskloops,
    teams.spell_out_teams_loops,
)
_FOR_FLANG: tuple[_Rewriter, ...] = (
    *(tasks.separate_regions_with_tasks, loop_constructs.keep_teams_to_one_thread),
    *(loop_constructs.make_indices_private, simd.drop_around_array_reductions),
    *(linear.separate_targets, linear.compute, privates.share_optionals),
)
# These wait for Flang to fail, and so leave a mended release alone.
_AFTER_REFUSAL: tuple[_Rewriter, ...] = (
    *(clauses.drop_hints, clauses.add_instead_of_subtracting, clauses.drop_repeated_requirements),
    *(
        clauses.separate_simd,
        simd.drop_from_taskloops,
        loop_constructs.spell_out_refused,
    ),
    *(privates.share_optionals, privates.separate_targets, privates.map_instead),
    dependences.move_to_tasks,
)
_AT_REFUSED_LINE = {
    components.FAULT: components.associate,
    "mapped-private": privates.associate,
    "loop-index": clauses.list_index,
    "bound-call": _leave_out_bound_calls,
}
# These add nothing that could change a kernel's parameters, so the host's side can do without.
_FOR_FLANGS_DEVICE: tuple[_Rewriter, ...] = (schedules.mark_loops, broadcasts.replace_clauses)


def emit_host(front_end: FrontEnd, notes: DeviceNotes) -> None:
    """The user sees what the compiler says about the first text that it accepts."""
    rewriters = _FOR_FLANG if front_end.job.is_flang else _FOR_CLANG
    outcome = _attempt_until_accepted(front_end, [*_AFTER_REFUSAL, *rewriters], notes.repairs)
    _conclude(front_end, *outcome)
    count = len(notes.repairs)
    if _has_device_code(front_end) and _apply(front_end, rewriters, notes.repairs):
        _emit_quietly(front_end, notes.repairs[count:])


def emit_device(front_end: FrontEnd, host: FrontEnd, repairs: list[Repair]) -> None:
    """Only Clang's headers can tell a GPU from the host, so other sides share the host's text."""
    if not _has_device_code(host):
        return _conclude(front_end, *_attempt(front_end))
    if not front_end.job.is_flang and front_end.job.triple != host.job.triple:
        _apply(front_end, _FOR_CLANG if host.edited_job else (), [])
    elif host.edited_job:
        front_end.use(host.source)
    else:
        front_end.source = host.source
    _apply(front_end, _FOR_FLANGS_DEVICE * front_end.job.is_flang, [])
    failure, messages = _attempt_until_accepted(front_end, (), repairs)
    return _conclude(front_end, failure, messages if failure or not front_end.edited_job else "")


def _attempt_until_accepted(
    front_end: FrontEnd, rewriters: Sequence[_Rewriter], repairs: list[Repair]
) -> tuple[JobFailedError | None, str]:
    """Or until no rewriter finds anything more to change."""
    failure, messages = _attempt(front_end)
    while failure and front_end.job.is_flang:
        at_lines = [
            partial(_AT_REFUSED_LINE[each.fault], refusal=each)
            for each in refusals.refusals_in(messages, front_end.source)
            if each.fault in _AT_REFUSED_LINE
        ]
        if not _apply(front_end, [*at_lines, *rewriters], repairs):
            break
        failure, messages = _attempt(front_end)
    return failure, messages


def _has_device_code(host: FrontEnd) -> bool:
    """A quick test, which spares most files the preprocessing. Bitcode has its symbols in plain."""
    with open(host.job.output, "rb") as file:
        bitcode = file.read()
    return b"__tgt_" in bitcode or (b"__kmpc_" in bitcode and wording.declares_targets(host.source))


def _apply(front_end: FrontEnd, rewriters: Sequence[_Rewriter], repairs: list[Repair]) -> bool:
    """Says whether any changed the source."""
    if not rewriters:
        return False
    source = front_end.source
    for rewriter in rewriters:
        rewrites = list(rewriter(source))
        if edits := [edit for each in rewrites for edit in each.edits]:
            repairs += [each.repair for each in rewrites if each.repair]
            source = source.edited(edits)
    is_changed = source is not front_end.source
    if is_changed:
        front_end.use(source)
    return is_changed


def _attempt(front_end: FrontEnd) -> tuple[JobFailedError | None, str]:
    job = front_end.current_job
    failure, messages = attempt(job.unoptimized(), front_end.standard_input)
    return failure, messages.replace(job.input, front_end.job.input)


def _emit_quietly(front_end: FrontEnd, repairs: Sequence[Repair]) -> None:
    if not front_end.write_ir(front_end.current_job, front_end.job.output):
        raise _first_failing(front_end) or Miscompiled(*(repairs or [Repair("crash", "")])[0])


def _conclude(front_end: FrontEnd, failure: JobFailedError | None, messages: str) -> None:
    if failure and front_end.job.is_flang and refusals.is_internal(messages):
        raise _first_failing(front_end) or Miscompiled("crash", "this file")
    show(messages)
    if failure:
        found = refusals.refusals_in(messages, front_end.source) if front_end.job.is_flang else []
        raise Miscompiled(*found[0]) if found else failure


def _first_failing(front_end: FrontEnd) -> Miscompiled | None:
    """A crash names no line, so we look for the first construct that the file cannot have."""
    source = front_end.source
    constructs = list(_outermost(source)) if source.is_fortran else []
    path = os.path.join(front_end.scratch, "trial.bc")

    def fails_with(count: int) -> bool:
        later = [each for construct in constructs[count:] for each in construct]
        front_end.use(source.edited(map(wording.replacing, later)))
        job = front_end.current_job.without_option("-fopenmp-host-ir-file-path")
        return not front_end.write_ir(job, path)

    count = bisect.bisect_left(range(len(constructs) + 1), True, key=fails_with)
    if not 0 < count <= len(constructs):
        return None
    opening = [each for each in constructs[count - 1] if not each.name.startswith("end")]
    names = " with ".join(dict.fromkeys(f"`{each.name}`" for each in opening))
    return Miscompiled("crash", f"this {names}", *source.place_of(opening[0].first_line))


def _outermost(source: Preprocessed) -> Iterator[list[WrittenDirective]]:
    """Each with the directives inside it. A data region does not count, but its kernels do."""
    end = 0
    for at, directive in enumerate(source.directives):
        is_skipped = directive.name.startswith(("declare", "requires", "end", "target data"))
        if directive.name and not is_skipped and directive.begin >= end:
            found = wording.region(source, directive)
            end = found.end if found else directive.end
            yield [each for each in source.directives[at:] if each.begin < end]
