"""The reports of one `tofrom run`, gathered from all the processes that it starts."""

import copy
import os
import shlex

from tofrom.errors import UsageError
from tofrom.options import VARIABLE, Options
from tofrom.report import destinations, journal
from tofrom.report.finding import Finding
from tofrom.report.merge import merge
from tofrom.report.profile import Profile, combine
from tofrom.report.suppressions import Suppressions


class Collection:
    """Creating one refuses unusable files, before the program is built or run."""

    def __init__(self, folder: str, options: Options) -> None:
        self._folder = folder
        self._options = options
        self._process = destinations.this_process()
        self.failures: list[str] = []
        self.profile: Profile | None = None  # of all the processes, after `finish`
        Suppressions(options.suppressions)
        for report in options.reports:
            destinations.check(report)
        if options.trace:
            destinations.check_writable(options.trace)
        os.mkdir(folder)
        # However this run ends, an earlier run's findings must not pass for its own.
        for report in options.reports:
            if not destinations.is_per_process(report):
                destinations.save(report, [])

    def environment(self) -> dict[str, str]:
        """What the processes need. Each saves its own `%p` or `%r` reports, even on other hosts."""
        options = copy.copy(self._options)
        options.reports = list(filter(destinations.is_per_process, options.reports))
        return {journal.FOLDER_VARIABLE: self._folder, VARIABLE: shlex.join(options.words())}

    def add(self, finding: Finding) -> None:
        """One that no process of the program made."""
        journal.append(journal.path_in(self._folder, self._process), [finding])

    def finish(self) -> list[Finding]:
        """Save every report that can be saved, and list the reasons for the rest in `failures`."""
        journals = list(journal.read_all(self._folder))
        findings = merge(finding for _, found, _ in journals for finding in found)
        self.profile = combine([profile for _, _, profile in journals if profile])
        # Processes that share a rank have overwritten each other's report, so write those again.
        contents: dict[str, list[Finding]] = {}
        profiles: dict[str, list[Profile]] = {}
        for process, found, profile in journals or [(self._process, [], None)]:
            for report in self._options.reports:
                path = destinations.expand(report, process)
                contents.setdefault(path, []).extend(found)
                profiles.setdefault(path, []).extend([profile] if profile else [])
        for path, found in contents.items():
            try:
                destinations.save(path, merge(found), combine(profiles[path]))
            except UsageError as error:
                self.failures.append(str(error))
        self._pass_on(findings)
        return findings

    def _pass_on(self, findings: list[Finding]) -> None:
        """A test suite under `tofrom run` may itself call `tofrom run`."""
        if path := journal.new_path(self._process):
            try:
                journal.append(path, findings)
            except UsageError as error:
                self.failures.append(str(error))
