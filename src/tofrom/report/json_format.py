"""The JSON report: writing it, and reading it back without trusting it."""

import json
import os
from collections.abc import Sequence
from typing import Any, Final, NamedTuple, TypeVar

from tofrom.errors import UsageError
from tofrom.files import MEBIBYTE, read_limited
from tofrom.options import MIN_LINK_SPEED
from tofrom.report import records
from tofrom.report.finding import Finding, Fix, Location, Node, Related, Stack
from tofrom.report.kinds import SEVERITIES
from tofrom.report.mending import Mending
from tofrom.report.profile import MOST_CELLS, Profile
from tofrom.report.runs import UNKNOWN, Run, verdict_of

FORMAT: Final = 1
MAX_REPORT_BYTES: Final = 32 * MEBIBYTE

_Value = TypeVar("_Value")
_TYPE_NAMES: Final = {str: "a string", int: "a whole number", list: "a list", dict: "an object"}


class Report(NamedTuple):
    findings: list[Finding]
    profile: Profile | None
    runs: list[Run]
    mending: Mending | None = None


def render(
    findings: Sequence[Finding],
    profile: Profile | None = None,
    runs: Sequence[Run] = (),
    mending: Mending | None = None,
) -> str:
    report = {
        "format": FORMAT,
        "tool": "tofrom",
        "verdict": verdict_of(findings, runs),
        "executions": [records.encode(run) for run in runs],  # "runs" would look like SARIF
        "findings": [encode(each) for each in findings],
        **({"fix": records.encode(mending)} if mending else {}),
    }
    text = json.dumps(report, indent=2)
    if profile is not None:  # on one line, or each cell of its timeline would take one
        text = (
            text.removesuffix("\n}") + f',\n  "profile": {json.dumps(records.encode(profile))}\n}}'
        )
    return text + "\n"


def read(path: str) -> list[Finding]:
    return parse(read_limited(path, MAX_REPORT_BYTES), path)


def read_with_profile(path: str) -> tuple[list[Finding], Profile | None]:
    return read_whole(path)[:2]


def read_whole(path: str) -> tuple[list[Finding], Profile | None, list[Run]]:
    return read_report(path)[:3]


def read_report(path: str) -> Report:
    report = _load(read_limited(path, MAX_REPORT_BYTES), path)
    findings, part = _findings(report, path), "profile"
    try:
        profile = None if report.get("profile") is None else decode_profile(report)
        part = "executions"
        runs = [records.decode(Run, each, part) for each in _optional(report, part, list)]
        part = "fix"
        mending = None if report.get(part) is None else _decode_mending(report[part], findings)
    except ValueError as error:
        raise UsageError(f"{path}: its {part}: {error}") from None
    return Report(findings, profile, runs or [UNKNOWN], mending)


def _decode_mending(value: object, findings: list[Finding]) -> Mending:
    mending = records.decode(Mending, value, "fix")
    if mending.mended + len(mending.why_left) != len(findings):
        raise ValueError('"mended" and "why_left" do not add up to the findings')
    try:
        mending.patch_bytes()
    except UnicodeError:
        raise ValueError('"patch" is not text') from None
    return mending


def decode_profile(record: dict[str, Any]) -> Profile:
    profile = records.decode(Profile, record["profile"], "profile")
    if profile.link is not None and profile.link.gigabytes_per_second < MIN_LINK_SPEED:
        raise ValueError("the link's speed is too low")
    timeline = profile.timeline
    rows = [
        timeline.opening,
        *(row for lane in timeline.lanes for row in (lane.cells, lane.opening)),
    ]
    if max(map(len, rows)) > MOST_CELLS:
        raise ValueError(f"a timeline has at most {MOST_CELLS} cells")
    return profile


def parse(content: bytes, path: str) -> list[Finding]:
    """Decode a report. `path` names it in messages."""
    return _findings(_load(content, path), path)


def _findings(report: dict[str, Any], path: str) -> list[Finding]:
    findings = []
    for number, record in enumerate(report["findings"], 1):
        try:
            findings.append(decode(record))
        except ValueError as error:
            raise UsageError(f"{path}: finding {number}: {error}") from None
    return findings


def encode(finding: Finding) -> dict[str, object]:
    return {
        "kind": finding.kind,
        "severity": finding.severity,
        "message": finding.message,
        **_encode_location(finding.location),
        "variable": finding.variable or None,
        "history": finding.history,
        "help": finding.help or None,
        "related": [
            {"label": related.label, **_encode_location(related.location)}
            for related in finding.related
        ],
        "device": finding.device,
        "ranks": finding.ranks,
        "saved_bytes": finding.saved_bytes or None,
        "saved_count": finding.saved_count or None,
        "chain": [records.encode(node) for node in finding.chain],
        **({} if finding.object_name is None else {"object": finding.object_name or None}),
        "stacks": {
            stack.role: [_encode_location(frame) for frame in stack.frames]
            for stack in finding.stacks
        },
        "fixes": [records.encode(fix) for fix in finding.fixes],
        "quoted": finding.quoted or None,
        "step": finding.step,
        "executions": finding.runs,
    }


def _encode_location(location: Location) -> dict[str, object]:
    return {
        "file": location.file or None,
        "line": location.line or None,
        "column": location.column or None,
        "function": location.function or None,
    }


def _load(content: bytes, path: str) -> dict[str, Any]:
    try:
        report = json.loads(content)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        reason = f"invalid JSON at {place}" if content.strip() else "it is empty"
        raise UsageError(f"{path} is not a tofrom report, or is cut short: {reason}") from None
    except (ValueError, RecursionError):
        raise UsageError(f"{path} is not a tofrom report: it cannot be read as JSON") from None
    fields = report if isinstance(report, dict) else {}
    version, found = fields.get("format"), fields.get("findings")
    if "runs" in fields:
        raise UsageError(f"{path} looks like SARIF; tofrom reads back only its .json reports")
    if type(version) is int and version > FORMAT:
        raise UsageError(f"{path} has format {version}, newer than {FORMAT}; upgrade tofrom")
    if type(version) is not int or version != FORMAT or not isinstance(found, list):
        raise UsageError(f'{path} is not a tofrom report: it needs "format": 1 and "findings"')
    return fields


def decode(value: object) -> Finding:
    """Raises ValueError, saying which field is wrong."""
    record = _expect(value, dict, "it")
    severity = record.get("severity")
    if severity not in SEVERITIES:
        raise ValueError('"severity" must be error, warning or note')
    return Finding(
        kind=_expect(record.get("kind"), str, '"kind"'),
        message=_expect(record.get("message"), str, '"message"'),
        location=_decode_location(record),
        variable=_optional(record, "variable", str),
        severity=severity,
        history=tuple(
            _expect(line, str, 'each of "history"') for line in _optional(record, "history", list)
        ),
        help=_optional(record, "help", str),
        related=tuple(_decode_related(item) for item in _optional(record, "related", list)),
        device=None if record.get("device") is None else _optional(record, "device", int),
        ranks=tuple(_expect(r, int, 'each of "ranks"') for r in _optional(record, "ranks", list)),
        saved_bytes=records.decode(int, _optional(record, "saved_bytes", int), "saved_bytes"),
        saved_count=records.decode(int, _optional(record, "saved_count", int), "saved_count"),
        chain=tuple(records.decode(Node, n, "chain") for n in _optional(record, "chain", list)),
        object_name=_optional(record, "object", str) if "object" in record else None,
        stacks=tuple(_decode_stack(*each) for each in _optional(record, "stacks", dict).items()),
        fixes=tuple(records.decode(Fix, fix, "fixes") for fix in _optional(record, "fixes", list)),
        quoted=_optional(record, "quoted", str),
        step=None if record.get("step") is None else records.decode(int, record["step"], "step"),
        runs=tuple(
            records.decode(int, n, "executions") for n in _optional(record, "executions", list)
        ),
    )


def _decode_stack(role: str, value: object) -> Stack:
    frames = _expect(value, list, 'each of "stacks"')
    return Stack(role, tuple(_decode_location(_expect(each, dict, "a frame")) for each in frames))


def _decode_related(value: object) -> Related:
    record = _expect(value, dict, 'each of "related"')
    return Related(_decode_location(record), _optional(record, "label", str))


def _decode_location(record: dict[str, Any]) -> Location:
    file = _optional(record, "file", str)
    line, column = _optional(record, "line", int), _optional(record, "column", int)
    if b"\0" in os.fsencode(file):
        raise ValueError('"file" is not a path')
    if not (0 <= line < 1 << 32 and 0 <= column < 1 << 32):
        raise ValueError('"line" or "column" is out of range')
    return Location(file, line, column, _optional(record, "function", str))


def _optional(record: dict[str, Any], key: str, wanted: type[_Value]) -> _Value:
    """A field's value, or the type's empty value if it is null or absent."""
    value = record.get(key)
    return wanted() if value is None else _expect(value, wanted, f'"{key}"')


def _expect(value: object, wanted: type[_Value], subject: str) -> _Value:
    if not isinstance(value, wanted) or isinstance(value, bool):
        raise ValueError(f"{subject} must be {_TYPE_NAMES[wanted]}")
    return value
