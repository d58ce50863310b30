"""The one place where a running program's findings are filtered, shown and saved."""

import contextlib
import os
import threading
from collections.abc import Iterator
from dataclasses import replace
from typing import Final

from tofrom.errors import UsageError
from tofrom.options import Options
from tofrom.report import destinations, journal, table, text
from tofrom.report.finding import Finding
from tofrom.report.merge import Distinct, site_of
from tofrom.report.profile import Profile
from tofrom.report.suppressions import Suppressions

_STANDARD_ERROR: Final = 2
_SAVED_ONE_BY_ONE: Final = 100


class Recorder:
    """Keeps this process's reports up to date, from its creation on, so that they outlive a crash.

    Creating one raises a TofromError if a report or suppression file is unusable. After that,
    nothing here raises: a report that can no longer be saved is mentioned once.
    """

    def __init__(self, options: Options) -> None:
        self._reports = options.reports
        self._suppressions = Suppressions(options.suppressions)
        self._shows_stacks = options.stacks
        self._seen = Distinct()  # the hidden ones too
        self._findings: dict[int, Finding] = {}  # by their positions in `_seen`
        self._by_site: dict[object, list[Finding]] = {}
        self._unsummarised: list[Finding] = []
        self._profile: Profile | None = None
        self._saved = 0
        self._complaints: set[str] = set()
        self._start_process()
        os.register_at_fork(after_in_child=self._start_process)
        for report in self._reports:
            destinations.check(report)
        for report in self._reports:
            destinations.save(destinations.expand(report, self._process), [])
        if self._reports:
            self._hand_over([])

    def record(self, finding: Finding) -> bool:
        """Show and save a finding. False if it is suppressed or was reported before."""
        with self._lock:
            if self._suppressions.match(finding):
                return False
            position = self._seen.add(finding)
            if position is None or self._suppressions.hide(finding):
                return False
            if self._process.rank is not None:
                finding = replace(finding, ranks=(self._process.rank,))
            self._findings[position] = finding
            self._unsummarised.append(finding)
            self.errors += finding.severity == "error"
            # Save first: writing to a closed pipe can end the program.
            self._hand_over([finding])
            if self._is_time_to_save():
                self._save()
            earlier = self._by_site.setdefault(site_of(finding), [])
            colour = text.wants_colour(_STANDARD_ERROR)
            shown = text.render(finding, colour=colour, stacks=self._shows_stacks, beside=earlier)
            _show(shown + "\n")
            earlier.append(finding)
            return True

    def record_profile(self, profile: Profile, notes: list[Finding]) -> None:
        """Show and save a profile with its notes. `tofrom run` shows the table of all processes."""
        self._profile = profile
        # A copy looks wasted when the error is that another one is missing.
        faulty = {each.variable for each in self._findings.values() if each.severity == "error"}
        for note in notes:
            if not note.variable or note.variable not in faulty:
                self.record(note)
        with self._lock, self.mentioning_failure():
            self._save()
            if self._journal:
                journal.append(self._journal, [], profile)
            elif profile.judged:
                _show(f"tofrom: {table.render(profile)}")

    def close(self) -> None:
        """Leave every report written, and print the summary unless `tofrom run` will."""
        with self._lock:
            # A forked child with nothing to add must not overwrite its parent's report.
            if self._unsummarised:
                self._save()
                if self._journal is None:
                    _show(f"tofrom: {text.summary(self._unsummarised)}\n")
                self._unsummarised = []

    def _start_process(self) -> None:
        # After a fork, the thread that held the lock is gone, and the errors are the parent's.
        self._lock = threading.Lock()
        self._process = destinations.this_process()
        self._journal = journal.new_path(self._process)
        self._unsummarised = []
        self.errors: int = 0

    def _is_time_to_save(self) -> bool:
        """Rewriting the report for every finding is quadratic, so a long one grows by tenths."""
        count = len(self._findings)
        if self._profile is not None:  # one save will do for all its notes
            return False
        return count <= _SAVED_ONE_BY_ONE or count >= self._saved * 1.1

    def _hand_over(self, findings: list[Finding]) -> None:
        if self._journal:
            with self.mentioning_failure():
                journal.append(self._journal, findings)

    def _save(self) -> None:
        self._saved = len(self._findings)
        for report in self._reports:
            with self.mentioning_failure():
                path = destinations.expand(report, self._process)
                destinations.save(path, list(self._findings.values()), self._profile)

    @contextlib.contextmanager
    def mentioning_failure(self) -> Iterator[None]:
        try:
            yield
        except UsageError as error:
            if str(error) not in self._complaints:
                self._complaints.add(str(error))
                _show(f"tofrom: {text.printable(str(error))}\n")


def _show(message: str) -> None:
    # Not sys.stderr, which a Python host program may have replaced or closed.
    with contextlib.suppress(OSError), open(_STANDARD_ERROR, "wb", closefd=False) as stream:
        stream.write(message.encode())
