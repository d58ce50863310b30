"""The one place where a running program's findings are filtered, shown and saved."""

import contextlib
import os
import threading
import time

from tofrom.errors import UsageError
from tofrom.options import Options
from tofrom.report import destinations, text
from tofrom.report.finding import Finding
from tofrom.report.merge import Site, site_of
from tofrom.report.suppressions import Suppressions

_STANDARD_ERROR = 2


class Recorder:
    """Keeps this process's reports up to date, from its creation on, so a crash loses nothing.

    Creating one raises a TofromError if a report or suppression file is unusable. After that,
    nothing here raises: a report that can no longer be saved is mentioned once.
    """

    def __init__(self, options: Options) -> None:
        self._reports = options.reports
        self._suppressions = Suppressions(options.suppressions)
        self._findings: dict[Site, Finding] = {}
        self._unsaved: set[str] = set()
        self._start_process()
        os.register_at_fork(after_in_child=self._start_process)
        for report in self._reports:
            destinations.check(report)
            destinations.save(destinations.expand(report), [])

    def record(self, finding: Finding) -> bool:
        """Show and save a finding. False if it is suppressed or its site was reported before."""
        site = site_of(finding)
        with self._lock:
            if site in self._findings or self._suppressions.hide(finding):
                return False
            self._findings[site] = finding
            self._shown.append(finding)
            self.errors += finding.severity == "error"
            # Save first: writing to a closed pipe can end the program.
            self._save(self._reports)
            _show(text.render(finding, colour=text.wants_colour(_STANDARD_ERROR)) + "\n")
            return True

    def close(self) -> None:
        """Print the summary if there were findings, and leave every report written."""
        with self._lock:
            if self._shown:
                self._save(self._reports)
                _show(text.summary(self._shown))
            else:
                # A forked child with nothing to add must not overwrite its parent's report.
                paths = self._reports
                self._save([path for path in paths if not os.path.exists(destinations.expand(path))])

    def _start_process(self) -> None:
        # After a fork, the thread that held the lock is gone, and the errors are the parent's.
        self._lock = threading.Lock()
        self._stamp = time.time_ns()
        self._shown: list[Finding] = []
        self.errors: int = 0

    def _save(self, reports: list[str]) -> None:
        paths = [destinations.expand(report) for report in reports]
        if self._shown and (collected := destinations.collection_path(self._stamp)):
            paths.append(collected)
        for path in paths:
            try:
                destinations.save(path, list(self._findings.values()))
            except UsageError as error:
                if path not in self._unsaved:
                    self._unsaved.add(path)
                    _show(f"tofrom: {text.printable(str(error))}\n")


def _show(message: str) -> None:
    # Not sys.stderr, which a Python host program may have replaced or closed.
    with contextlib.suppress(OSError), open(_STANDARD_ERROR, "wb", closefd=False) as stream:
        stream.write(message.encode())
