"""A search's account of itself, for reports: what it tried and what it checked."""

from collections.abc import Iterator

from tofrom.fix.outcome import why_left
from tofrom.fix.search import Path
from tofrom.fix.trials import Trial, Trials
from tofrom.report import text, units
from tofrom.report.mending import Attempt, Mending


def of(best: Path, first: Trial, trials: Trials, *, reads_output: bool) -> Mending:
    """Its counts and reasons follow the order of `outcome.findings_of`."""
    final, project = best.trial.version, trials.project
    kept = {final.key, *(step.before.key for step in best.steps)}
    return Mending(
        mended=len(best.steps),
        why_left=tuple(why_left(each, final, project) for each in best.trial.findings),
        attempts=tuple(
            Attempt(description, _outcome(trial), trial is not None and trial.version.key in kept)
            for description, trial in trials.history
        ),
        checks=tuple(_checks(best, first, trials, reads_output=reads_output)),
        patch=final.diff(project.root).decode(errors="surrogateescape"),
        folder=project.root,
        written=False,
    )


def _outcome(trial: Trial | None) -> str:
    if trial is None:
        return "it did not build, or hung"
    moved = f", and moved {units.size(trial.bytes_moved)}" * bool(trial.bytes_moved)
    return f"the run then had {text.summary(trial.faults)}{moved}"


def _checks(best: Path, first: Trial, trials: Trials, *, reads_output: bool) -> Iterator[str]:
    trial = best.trial
    subject = "the patched program" if best.steps else "the program"
    yield f"{subject} was built and run, on this input only."
    yield f"that run checked {trial.run.what_was_checked}."
    for check in trials.checks:
        yield f"`{check}` {'passes' if check in trial.result.passed else 'fails'}."
    if not best.steps:
        return
    if trial.faults:
        yield "its output was not compared, since findings are left."
    elif not reads_output:
        yield "its output was not compared, as --ignore-output asks."
    elif first.faults:
        yield "its output was compared with that of a run with unified memory or no offloading."
    else:
        yield "its output is that of the original."
    if trial.bytes_moved and first.bytes_moved and not first.faults:
        after, before = units.size(trial.bytes_moved), units.size(first.bytes_moved)
        yield f"it moves {after}, in place of {before}."
