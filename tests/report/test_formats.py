"""The text, JSON and SARIF forms of a finding."""

import json
from dataclasses import replace

import pytest

from tofrom import files
from tofrom.errors import UsageError
from tofrom.report import json_format, sarif, text
from tofrom.report.finding import Finding, Location, Related
from tofrom.report.merge import merge


@pytest.fixture
def finding(tmp_path, monkeypatch):
    source = tmp_path / "my saxpy.c"
    source.write_text("\r\n" * 10 + "    sum += y[i];\r\n")
    monkeypatch.chdir(tmp_path)
    return Finding(
        "stale-read",
        "the host reads y[0], but its newest value is on device 0",
        Location(str(source), 11, 12, "main"),
        "y",
        history=("line 8 mapped y[0:1000] with `to`",),
        help="at line 8, use map(tofrom: y[0:n])",
        related=(Related(Location(str(source), 8), "mapped here"),),
        device=0,
    )


def test_text(finding):
    assert text.render(finding) == (
        "error[stale-read]: the host reads y[0], but its newest value is on device 0\n"
        "  --> my saxpy.c:11:12\n"
        "11 |     sum += y[i];\n"
        "   = line 8 mapped y[0:1000] with `to`\n"
        "   = help: at line 8, use map(tofrom: y[0:n])\n"
    )


def test_text_spells_out_control_characters():
    shown = text.render(Finding("stale-read", "größe\x1b[2J\n\u202e"))

    assert shown == "error[stale-read]: größe\\x1b[2J\\n\\u202e\n"


def test_ranks_are_shown_as_ranges():
    assert text.describe_ranks((0, 1, 2, 3, 8, 10, 11)) == "on MPI ranks 0-3, 8, 10-11"
    assert text.describe_ranks((5,)) == "on MPI rank 5"


def test_json_has_the_promised_fields(finding):
    report = json.loads(json_format.render([finding]))

    promised = {"kind": "stale-read", "severity": "error", "line": 11, "variable": "y"}
    promised |= {"file": finding.location.file, "message": finding.message}
    assert report["format"] == 1
    assert promised.items() <= report["findings"][0].items()


def test_sarif_places_a_finding_relative_to_the_working_directory(finding):
    (run,) = json.loads(sarif.render([finding]))["runs"]

    (result,) = run["results"]
    assert [rule["id"] for rule in run["tool"]["driver"]["rules"]] == [result["ruleId"]]
    assert result["level"] == "error"
    assert result["message"]["text"].endswith("\nhelp: at line 8, use map(tofrom: y[0:n])")
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20saxpy.c"},
        "region": {"startLine": 11, "startColumn": 12},
    }
    assert result["relatedLocations"][0]["physicalLocation"]["region"] == {"startLine": 8}


def test_sarif_makes_no_link_or_placeholder_of_a_name():
    (run,) = json.loads(sarif.render([Finding("stale-read", "table[0](1) {0}")]))["runs"]

    assert run["results"][0]["message"] == {"text": "table[0] (1) {{0}}"}


def test_a_merge_keeps_the_error_and_every_rank(finding):
    warning = replace(finding, severity="warning", ranks=(3,))

    assert merge([warning, replace(finding, ranks=(1,))]) == [replace(finding, ranks=(1, 3))]


def test_a_failed_write_keeps_the_old_file_and_leaves_no_draft(tmp_path, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    (report := tmp_path / "report.json").write_text("old")
    monkeypatch.setattr("os.replace", full_disk)

    with pytest.raises(UsageError, match="No space left"):
        files.write_atomically(str(report), "new")

    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
