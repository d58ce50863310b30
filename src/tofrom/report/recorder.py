"""The one place where a running program's findings are filtered, shown and saved."""

import contextlib
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Final, NamedTuple

from tofrom.errors import UsageError
from tofrom.native import layout
from tofrom.options import Options
from tofrom.report import destinations, journal, runs, table, tally, text
from tofrom.report.causes import Causes
from tofrom.report.finding import Finding
from tofrom.report.merge import Distinct, site_of
from tofrom.report.profile import Profile
from tofrom.report.runs import Run
from tofrom.report.sources import source_line
from tofrom.report.suppressions import Suppressions

_STANDARD_ERROR: Final = 2
_SAVED_ONE_BY_ONE: Final = 100


class Tally(NamedTuple):
    """This process's counts, by the TALLY numbers of native/layout.py."""

    add: Callable[[int, int], object]
    read: Callable[[], Sequence[int]]


_NO_TALLY: Final = Tally(lambda what, more: None, lambda: [0] * layout.TALLY_WORDS)


class Recorder:
    """Keeps this process's reports up to date, from its creation on, so that they outlive a crash.

    Creating one raises a TofromError if a report or suppression file is unusable. After that,
    nothing here raises: a report that can no longer be saved is mentioned once.
    """

    def __init__(self, options: Options, tally: Tally = _NO_TALLY) -> None:
        self._options = options
        self._tally = tally
        self._run = Run(_own_command(), runs.now())
        self._began = time.monotonic()
        self._suppressed = Distinct()
        self._reports = options.reports
        self._suppressions = Suppressions(options.suppressions)
        self._causes = Causes()
        self._shows_stacks = options.stacks
        self._seen = Distinct()  # the hidden ones too
        self._findings: dict[int, Finding] = {}  # by their positions in `_seen`
        self._by_site: dict[object, list[Finding]] = {}
        self._unsummarised: list[Finding] = []
        self._profile: Profile | None = None
        self._saved = 0
        self._complaints: set[str] = set()
        self._start_process()
        self._is_first_process = True
        os.register_at_fork(after_in_child=self._start_process)
        for report in self._reports:
            destinations.check(report)
        for report in self._reports:
            destinations.save(destinations.expand(report, self._process), [], None, [self.run])
        if self._reports:
            self._hand_over([])

    def record(self, finding: Finding, *, is_fatal: bool = False) -> bool:
        """Show and save a finding. False if it is suppressed, folded or was reported before."""
        with self._lock:
            used = set(self._suppressions.used)
            is_matched = self._suppressions.match(finding)
            may_fold = not (is_matched or is_fatal or self._options.every_finding)
            if may_fold and self._causes.fold(finding) and not self._suppressions.has(finding):
                return False
            position = None if is_matched else self._seen.add(finding)
            if is_matched or (position is not None and self._suppressions.hide(finding)):
                self._tally.add(layout.TALLY_SUPPRESSED, self._suppressed.add(finding) is not None)
                fresh = self._suppressions.used - used
                self._tell([journal.Event(journal.SUPPRESSION_USED, each) for each in fresh])
                return False
            if position is None:
                return False
            finding = replace(
                finding, quoted=source_line(finding.location)[: text.MAX_SOURCE_COLUMNS + 1]
            )
            self._tally.add(layout.TALLY_FINDINGS, 1)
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

    @property
    def run(self) -> Run:
        run = tally.with_counts(self._run, self._tally.read(), self._options)
        unused = self._suppressions.other_than(self._suppressions.used)
        return run._replace(
            seconds=time.monotonic() - self._began,
            unused_suppressions=tuple(unused) if run.ending == runs.EXITED else (),
        )

    @property
    def is_collected(self) -> bool:
        return self._journal is not None

    @property
    def faulty_names(self) -> set[str]:
        faults = (each for each in self._findings.values() if each.severity != "note")
        return {name for each in faults for name in (each.variable, each.object_name) if name}

    def end(self, ending: str, status: int, reason: str = "", *, is_known: bool = True) -> None:
        """Say how the run is ending, before `close`. A Python program's status comes too late."""
        own = status if ending == runs.EXITED and is_known else None
        self._run = self._run._replace(
            ending=ending, status=status, reason=reason, program_status=own
        )
        self._tally.add(layout.TALLY_FINDINGS, bool(reason))  # so that its loss would be noticed
        self._tell([journal.Event(ending, reason, own)] if reason or self.errors else [])

    def end_for(self, finding: Finding, status: int) -> None:
        """A finding that was hidden must still say why the run ends."""
        place = table.place(finding.location)
        reason = f"{finding.kind}{' at ' if place else ''}{place}: {finding.message}"
        if self._suppressed.position_of(finding) is not None:
            _show(f"tofrom: the run cannot go on after a suppressed {text.printable(reason)}\n")
        self.end(runs.CUT_SHORT, status, reason)

    def _tell(self, events: list[journal.Event]) -> None:
        if self._journal and events:
            with self.mentioning_failure():
                journal.append(self._journal, [], None, events)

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
            if self._unsummarised or self._is_first_process:
                self._save()
            for remark in self._causes.remarks(self._unsummarised):
                _show(f"tofrom: {text.printable(remark)}\n")
            if self._journal is None and self._is_first_process:
                _show("".join(f"tofrom: {each}\n" for each in text.remarks(self.run)))
            if self._journal is None and self._unsummarised:
                _show(f"tofrom: {text.summary(self._unsummarised)}\n")
            self._unsummarised = []
            self._is_first_process = False

    def _start_process(self) -> None:
        # After a fork, the thread that held the lock is gone, and the errors are the parent's.
        self._lock = threading.Lock()
        self._is_first_process = False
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
                destinations.save(path, list(self._findings.values()), self._profile, [self.run])

    @contextlib.contextmanager
    def mentioning_failure(self) -> Iterator[None]:
        try:
            yield
        except UsageError as error:
            if str(error) not in self._complaints:
                self._complaints.add(str(error))
                _show(f"tofrom: {text.printable(str(error))}\n")


def _own_command() -> tuple[str, ...]:
    with open("/proc/self/cmdline", "rb") as file:
        return tuple(word.decode(errors="replace") for word in file.read().split(b"\0")[:-1])


def _show(message: str) -> None:
    # Not sys.stderr, which a Python host program may have replaced or closed.
    with contextlib.suppress(OSError), open(_STANDARD_ERROR, "wb", closefd=False) as stream:
        stream.write(message.encode())
