"""Whatever our parsers are given, they return something usable or raise a TofromError."""

import json
import os
import shlex
from unittest import mock

from hypothesis import given, settings
from hypothesis import strategies as st

from tofrom import options
from tofrom.errors import TofromError, UsageError
from tofrom.report import json_format, sarif, text
from tofrom.report.finding import Finding, Location, Related
from tofrom.report.kinds import KINDS, SEVERITIES
from tofrom.report.merge import merge
from tofrom.report.suppressions import parse_patterns

names = st.text(st.characters(exclude_characters="\0", exclude_categories=["Cs"]), max_size=12)
numbers = st.integers(0, 10_000)
locations = st.builds(Location, names.map("/absent/{}".format), numbers, numbers, names)
findings = st.builds(
    Finding,
    kind=st.sampled_from(list(KINDS)),
    message=names,
    location=locations | st.just(Location()),
    variable=names,
    severity=st.sampled_from(SEVERITIES),
    history=st.lists(names, max_size=2).map(tuple),
    help=names,
    related=st.lists(st.builds(Related, locations, names), max_size=2).map(tuple),
    device=st.none() | numbers,
    ranks=st.lists(numbers, max_size=3).map(tuple),
)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.just("\ud800"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=3),
    max_leaves=5,
)
SAMPLE = Finding(
    "stale-read", "stale", Location("/absent/a.c", 3), related=(Related(Location(), ""),)
)


def assert_usable_or_refused(content):
    try:
        parsed = merge(json_format.parse(content, "report.json"))
    except UsageError as refusal:
        assert str(refusal).startswith("report.json")
        return
    assert json_format.parse(json_format.render(parsed).encode(), "again.json") == parsed
    assert len(json.loads(sarif.render(parsed))["runs"][0]["results"]) == len(parsed)
    assert all(b"\x1b" not in text.render(finding).encode() for finding in parsed)


@given(st.lists(findings, max_size=3))
def test_a_report_reads_back_as_it_was_written(written):
    assert json_format.parse(json_format.render(written).encode(), "report.json") == written


@settings(max_examples=400)
@given(st.sampled_from(list(json_format.encode(SAMPLE))), json_values)
def test_any_value_in_any_field(field, value):
    record = json_format.encode(SAMPLE) | {field: value}

    assert_usable_or_refused(json.dumps({"format": 1, "findings": [record]}).encode())


@settings(max_examples=400)
@given(st.integers(0, 500), st.integers(0, 500), st.binary(max_size=4))
def test_damaged_reports(start, length, noise):
    content = json_format.render([SAMPLE]).encode()

    assert_usable_or_refused(content[:start] + noise + content[start + length :])


def jumbles(*pieces):
    return st.lists(st.sampled_from([*pieces, *" \n='\"\\*[]#"]) | names, max_size=8).map("".join)


@settings(max_examples=400)
@given(jumbles("stale-read ", "* ", " file=", " variable=").map(str.encode) | st.binary())
def test_patterns(content):
    try:
        patterns = parse_patterns(content, "patterns")
    except UsageError as refusal:
        assert str(refusal).startswith("patterns")
    else:
        assert all(pattern.kind for pattern in patterns if pattern.matches(SAMPLE))


@settings(max_examples=300)
@given(jumbles(" --devices=", " --report=", " --no-check", " --error-exitcode=", " --help", "2"))
def test_options_survive_the_trip_through_the_environment(typed):
    def read(value):
        with mock.patch.dict(os.environ, {options.VARIABLE: value}):
            return options.from_environment()

    try:
        first = read(typed)
    except TofromError as refusal:
        assert str(refusal).startswith(options.VARIABLE)
    else:
        assert vars(read(shlex.join(first.words()))) == vars(first)
