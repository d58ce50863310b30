"""The recorder inside one process. tests/cli/test_run.py covers crashes, forks and launchers."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tofrom.options import Options
from tofrom.report import journal, json_format
from tofrom.report.destinations import Process
from tofrom.report.finding import Finding, Location
from tofrom.report.recorder import Recorder


def finding_at(line, severity="error"):
    return Finding("stale-read", "y is stale", Location("/project/a.c", line), "y", severity)


@pytest.fixture
def report(tmp_path):
    (tmp_path / "reports").mkdir()
    return tmp_path / "reports" / "report.json"


@pytest.fixture
def recorder(report):
    options = Options()
    options.reports = [str(report)]
    return Recorder(options)


def test_a_clean_run_says_nothing_and_has_a_report(recorder, report, capfd):
    recorder.close()

    assert capfd.readouterr() == ("", "")
    assert json_format.read(str(report)) == []


def test_threads_report_each_site_once(recorder, report, capfd):
    findings = [finding_at(1 + number % 150) for number in range(1200)]

    with ThreadPoolExecutor(8) as pool:
        accepted = sum(pool.map(recorder.record, findings))
    recorder.close()

    assert accepted == recorder.errors == len(json_format.read(str(report))) == 150
    assert capfd.readouterr().err.endswith("\ntofrom: 150 errors\n")


def test_a_warning_does_not_hide_a_later_error_at_its_site(recorder):
    severities = ("warning", "error", "warning")

    assert [recorder.record(finding_at(1, level)) for level in severities] == [True, True, False]
    assert recorder.errors == 1


def test_a_report_that_cannot_be_saved_is_mentioned_once(recorder, report, capfd):
    shutil.rmtree(report.parent)

    recorder.record(finding_at(1))
    recorder.record(finding_at(2))

    shown = capfd.readouterr().err
    assert (shown.count("cannot write"), shown.count("error[stale-read]")) == (1, 2)


def test_a_journal_cut_in_mid_line_keeps_its_earlier_findings(tmp_path, monkeypatch):
    monkeypatch.setenv(journal.FOLDER_VARIABLE, str(tmp_path))
    path = journal.new_path(Process(7, 2))
    journal.append(path, [finding_at(1), finding_at(2)])

    with open(path, "r+b") as file:
        file.truncate(len(file.read()) - 9)

    assert list(journal.read_all(str(tmp_path))) == [
        journal.Journal(Process(7, 2), [finding_at(1)])
    ]
