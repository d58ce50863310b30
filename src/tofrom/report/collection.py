"""The reports of one `tofrom run`, gathered from all the processes that it starts."""

import copy
import os
import shlex
import time
from collections.abc import Sequence

from tofrom.errors import FAILURE_STATUS, UsageError
from tofrom.native.layout import TALLY_FINDINGS, TALLY_WORDS
from tofrom.options import VARIABLE, Options
from tofrom.report import destinations, journal, runs, tally
from tofrom.report.finding import Finding
from tofrom.report.merge import merge
from tofrom.report.profile import Profile, combine
from tofrom.report.runs import Run
from tofrom.report.suppressions import Suppressions


def disown_reports(options: Options, command: Sequence[str]) -> Run:
    """However this run ends, an earlier run's reports must not pass for its own."""
    run = Run(tuple(command), runs.now())
    for report in options.reports:
        destinations.check(report)
    for report in options.reports:
        if not destinations.is_per_process(report):
            destinations.save(report, [], None, [run._replace(ending=runs.NOT_STARTED)])
    return run


class Collection:
    """Creating one refuses unusable files, before the program is built or run."""

    def __init__(self, folder: str, options: Options, run: Run) -> None:
        self._folder = folder
        self._options = options
        self._process = destinations.this_process()
        self._began = time.monotonic()
        self.run = run
        self.failures: list[str] = []
        self.counts: Sequence[int] = [0] * TALLY_WORDS
        self.profile: Profile | None = None  # of all the processes, after `finish`
        self._suppressions = Suppressions(options.suppressions)
        if options.trace:
            destinations.check_writable(options.trace)
        os.mkdir(folder)
        tally.create(folder)
        for report in options.reports:
            if not destinations.is_per_process(report):
                destinations.save(report, [], None, [run])

    def environment(self) -> dict[str, str]:
        """What the processes need. Each saves its own `%p` or `%r` reports, even on other hosts."""
        options = copy.copy(self._options)
        options.reports = list(filter(destinations.is_per_process, options.reports))
        return {journal.FOLDER_VARIABLE: self._folder, VARIABLE: shlex.join(options.words())}

    def add(self, finding: Finding) -> None:
        """One that no process of the program made."""
        journal.append(journal.path_in(self._folder, self._process), [finding])

    def finish(self, ending: str, status: int, reason: str) -> list[Finding]:
        """Save every report that can be saved, and list the reasons for the rest in `failures`."""
        try:
            journals = list(journal.read_all(self._folder))
            self.counts = tally.read(self._folder)
        except (UsageError, OSError) as error:
            journals, ending, reason = [], runs.FAILED, f"the findings are lost: {error}"
            self.failures.append(reason)
        findings = merge(finding for each in journals for finding in each.findings)
        self.profile = combine([each.profile for each in journals if each.profile])
        self._conclude(journals, self.run._replace(ending=ending, status=status, reason=reason))
        # Processes that share a rank have overwritten each other's report, so write those again.
        contents: dict[str, list[journal.Journal]] = {}
        for each in journals or [journal.Journal(self._process)]:
            for report in self._options.reports:
                contents.setdefault(destinations.expand(report, each.process), []).append(each)
        for path, parts in contents.items():
            found = merge(finding for each in parts for finding in each.findings)
            profile = combine([each.profile for each in parts if each.profile])
            try:
                destinations.save(path, found, profile, [self.run])
            except UsageError as error:
                self.failures.append(str(error))
        self._pass_on(findings)
        return findings

    def _conclude(self, journals: list[journal.Journal], run: Run) -> None:
        """A launcher's own status says little, so a process that was stopped has the last word."""
        events = [event for each in journals for event in each.events]
        stops = [event for event in events if event.kind in (runs.CUT_SHORT, runs.FAILED)]
        if stops and run.ending == runs.EXITED:
            run = run._replace(ending=stops[0].kind, reason=stops[0].text)
        run = run._replace(program_status=self._program_status(run, events))
        used = {event.text for event in events if event.kind == journal.SUPPRESSION_USED}
        has_run = run.ending == runs.EXITED
        handed = len(stops) + sum(len(each.findings) for each in journals)
        lost = self.counts[TALLY_FINDINGS] - handed
        self.run = tally.with_counts(run, self.counts, self._options)._replace(
            seconds=time.monotonic() - self._began,
            lost_findings=max(lost, 0),
            unused_suppressions=tuple(self._suppressions.other_than(used)) if has_run else (),
        )
        if lost > 0:
            folder = os.path.dirname(os.path.dirname(self._folder))
            self.failures.append(f"{lost} of the findings could not be saved; is {folder} full?")

    def _program_status(self, run: Run, events: list[journal.Event]) -> int | None:
        """A process with errors ends with tofrom's status, and tells us what its own was."""
        if run.ending != runs.EXITED:
            return None
        statuses = [event.status for event in events if event.kind == runs.EXITED]
        replacement = self._options.error_exitcode
        if not (statuses and replacement and run.status in (replacement, FAILURE_STATUS)):
            return run.status
        return max((each for each in statuses if each is not None), default=None)

    def _pass_on(self, findings: list[Finding]) -> None:
        """A test suite under `tofrom run` may itself call `tofrom run`."""
        if path := journal.new_path(self._process):
            try:
                ending = journal.Event(runs.EXITED, "", self.run.program_status)
                has_errors = any(each.severity == "error" for each in findings)
                journal.append(path, findings, None, [ending] * has_errors)
                tally.add_to(os.path.dirname(path), self.counts)
            except (UsageError, OSError) as error:
                self.failures.append(str(error))
