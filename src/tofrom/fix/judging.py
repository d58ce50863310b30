"""Whether an edited program is no worse than it was, and prints what its source means."""

from __future__ import annotations

from typing import Final

from tofrom.fix.outputs import changes, failures_in, has_new_failure
from tofrom.fix.trials import Manner, Result, Trial, Trials

# Output that differs is run again, up to this many times in all, to learn what varies by itself.
_MOST_RUNS: Final = 3


class Judge:
    """`objection` is the reason for which it last refused a program that had no finding left."""

    def __init__(self, trials: Trials, first: Trial, *, reads_output: bool) -> None:
        self.objection: list[str] = []
        self._trials = trials
        self._first = first
        self._reads_output = reads_output

    def why_worse(self, trial: Trial) -> list[str]:
        """Than the original. One that was cut short has passed nothing that comes later."""
        before, after = self._first.result, trial.result
        if lost := before.passed - after.passed:
            return [f"`{min(lost)}` no longer passes"]
        if self._first.is_cut_short:
            return []
        if after.status and after.status != before.status:
            return [f"it ends with status {after.status}, in place of {before.status}"]
        if self._reads_output and has_new_failure(after.said, before.said):
            return ["it reports a failure", *changes([before.said], [after.said])]
        return []

    def accepts_mend(self, trial: Trial, *, has_mended_race: bool) -> bool:
        """It must agree with a run that needs no map: with one memory, or else with no device.

        An edit of a race shows in the first as well, so only the second can judge that.
        """
        self.objection = self.why_worse(trial)
        if self.objection or not self._reads_output:
            return not self.objection
        if self._first.is_cut_short and (failures := failures_in(trial.result.said)):
            self.objection = ["it reports a failure", f"+ {failures[0]}"]
            return False
        for manner in [Manner.ONE_MEMORY] * (not has_mended_race) + [Manner.NO_DEVICE]:
            model = self._trials.results(trial.version, manner, 1)[0]
            if _fails(model) and not _fails(trial.result):
                continue  # as a kernel that counts on its number of threads does, on the host
            objection = self._difference(trial, trial, manner)
            self.objection = objection and (self.objection or objection)
            if not objection:
                break
        return not self.objection

    def accepts_saving(self, trial: Trial, earlier: Trial) -> bool:
        if self.why_worse(trial) or earlier.result.passed - trial.result.passed:
            return False
        if not self._reads_output:
            return trial.result.status == earlier.result.status
        return not self._difference(trial, earlier, Manner.CHECKED)

    def _difference(self, trial: Trial, model: Trial, manner: Manner) -> list[str]:
        """A rebuild costs most, so the version that is built is run again first."""
        found: list[str] = []
        for ours, its in [(1, 1), (2, 1), (2, 2), (_MOST_RUNS, _MOST_RUNS)]:
            results = self._trials.results(trial.version, Manner.CHECKED, ours)
            models = self._trials.results(model.version, manner, its)
            if results[0].status != models[0].status:
                other = f"{models[0].status} {manner.value}"
                return [f"it ends with status {results[0].status}, but with {other}"]
            if lost := models[0].passed - results[0].passed:
                return [f"`{min(lost)}` fails, but passes {manner.value}"]
            found = changes([each.output for each in models], [each.output for each in results])
            if not found:
                return []
        return [f"it prints something else than {manner.value}", *found]

    def changed_output(self, trial: Trial) -> list[str]:
        """Since the original, if that ran to its end and had findings that could change it."""
        first = self._first
        if first.is_cut_short or not first.faults or not self._reads_output:
            return []
        if not changes([first.result.output], [trial.result.output]):
            return []
        news = self._trials.results(trial.version, Manner.CHECKED, 2)
        return changes([first.result.output], [each.output for each in news])


def _fails(result: Result) -> bool:
    return result.status != 0 or bool(failures_in(result.said))
