"""`tofrom fix`: mend directives, check the result by running it, and print a diff."""

import contextlib
import os
import signal
import stat
import sys
import tempfile
from argparse import Namespace
from pathlib import Path

from tofrom.cli import process, program
from tofrom.cli.messages import complain
from tofrom.errors import FINDING_STATUS, UsageError
from tofrom.fix import account, outcome
from tofrom.fix.custody import Custody, recover
from tofrom.fix.projects import BuiltInPlace, CopiedSource, Project
from tofrom.fix.search import Search
from tofrom.fix.trials import OutOfBudgetError, Trials
from tofrom.fix.versions import Originals, Version
from tofrom.options import Options, from_environment
from tofrom.parser import split_words
from tofrom.report import destinations, text, units
from tofrom.report.mending import Mending
from tofrom.toolchain import build


def main(parsed: Namespace) -> int:
    if parsed.recover:
        left = recover(os.getcwd())
        for line in left or ["the originals are back"]:
            complain(line)
        return UsageError.status if left else 0
    options = _options(parsed)
    command = parsed.program[1:] if parsed.program[:1] == ["--"] else parsed.program
    root = _root(parsed, command)
    process.unwind_on_signals()
    with (
        tempfile.TemporaryDirectory(prefix="tofrom-") as scratch,
        contextlib.ExitStack() as cleanup,
    ):
        custody = Custody(root)
        cleanup.callback(_undo, custody)
        if parsed.build:
            project: Project = BuiltInPlace(root, command, parsed.build, custody)
        else:
            flags = [flag for words in parsed.cflags for flag in split_words(words)]
            source = os.path.realpath(command[0])
            project = CopiedSource(root, source, command[1:], flags, scratch)
        search, mending = _search(project, options, scratch, parsed)
        _show(search, project)
        if parsed.write:
            custody.install(search.best.trial.version)
            custody.keep()
    for report in options.reports:  # only now are the sources that a page quotes as they will stay
        path = destinations.expand(report, destinations.this_process())
        findings = outcome.findings_of(search.best)
        destinations.save(path, findings, None, [search.best.trial.run], mending)
    if parsed.build and search.has_tried_edits:
        complain(
            "what is built may be of an edit that was only tried; build again before you use it"
        )
    return FINDING_STATUS if search.best.trial.faults else 0


def _options(parsed: Namespace) -> Options:
    options = from_environment()
    options.update(parsed)
    if not options.check or options.device != "emulated":
        raise UsageError("`tofrom fix` needs the checks, and the emulated device")
    if parsed.rounds < 1 or not 0 < parsed.time_limit < 1e7:
        raise UsageError("--rounds and --time-limit must be above 0")
    for report in options.reports:
        destinations.check(report)
    return options


def _root(parsed: Namespace, command: list[str]) -> str:
    """The folder whose files may be edited, and where the diff applies."""
    here = os.path.realpath(os.getcwd())
    if not command or not command[0]:
        raise UsageError("name a source file, or --build and a test command")
    if parsed.build:
        if parsed.cflags or build.is_source(command[0]):
            raise UsageError("with --build, name the test command, and no source file or --cflags")
        return here
    if not build.is_source(command[0]):
        raise UsageError(f"{command[0]} is no source file; a project needs --build=COMMAND")
    program.check_file(command[0])
    source = Path(command[0]).resolve()
    return here if source.is_relative_to(here) else str(source.parent)


def _search(
    project: Project, options: Options, scratch: str, parsed: Namespace
) -> tuple[Search, Mending]:
    trials = Trials(project, options, scratch, (parsed.rounds, parsed.time_limit), complain)
    with contextlib.suppress(OSError):
        if stat.S_ISREG(os.fstat(0).st_mode):  # a pipe or a terminal could be read only once
            trials.input_path = os.path.realpath("/dev/stdin")
    try:
        first = trials.begin(Version(Originals(), {}), compares_output=not parsed.ignore_output)
    except OutOfBudgetError as error:
        raise UsageError(str(error)) from None
    if first.ended.status and not first.faults:
        said = first.ended.errors.decode(errors="replace").rstrip()[-2000:]
        raise UsageError(f"the program ends with status {first.ended.status}:\n{said}")
    search, stopped = Search(trials, first), ""
    try:
        search.mend()
        if options.profile and not search.best.trial.faults:
            before = search.best.trial.bytes_moved
            search.save()
            after = search.best.trial.bytes_moved
            complain(f"it moves {units.size(after)}, in place of {units.size(before)}")
    except OutOfBudgetError as error:
        complain(stopped := str(error))
    mending = account.of(search.best, first, trials)
    return search, mending._replace(written=parsed.write, stopped=stopped)


def _show(search: Search, project: Project) -> None:
    best = search.best
    reasons = "".join(f"{line}\n" for line in outcome.reasons(best, project.root))
    sys.stdout.buffer.write(reasons.encode() + best.trial.version.diff(project.root))
    sys.stdout.buffer.flush()
    for finding, shown in zip(best.trial.findings, outcome.left_over(best), strict=True):
        if finding.severity != "note":
            why = outcome.why_left(finding, best.trial.version, project)
            print(f"{text.render(shown)}  = left: {text.printable(why)}\n", file=sys.stderr)
    if search.has_met_wrong_output and best.trial.faults:
        complain(
            "some edits left no finding, but the output was not that of a run without offloading; "
            "if it is not meant to be, use --ignore-output"
        )
    left = text.summary(best.trial.faults)
    place = "" if project.root == os.path.realpath(os.getcwd()) else f" for {project.root}"
    complain(
        f"{units.counted(len(best.steps), 'edit')}{place}, checked on this input only; {left} left"
    )


def _undo(custody: Custody) -> None:
    """A second Ctrl-C must not stop this."""
    signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGINT, signal.SIGTERM, signal.SIGHUP))
    for line in custody.undo():
        complain(line)
