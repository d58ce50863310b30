"""Findings as SARIF 2.1.0, which code-scanning services and editors read."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Final
from urllib.parse import quote

from tofrom.report import records
from tofrom.report.finding import Finding, Fix, Location, Replacement, Stack
from tofrom.report.kinds import KINDS, RETIRED_KINDS, Kind
from tofrom.report.line_hashes import line_hashes
from tofrom.report.merge import without_indices
from tofrom.report.runs import (
    CUT_SHORT,
    EXITED,
    FAILED,
    SIGNALLED,
    UNKNOWN,
    Run,
    doubts_of,
    verdict_of,
)
from tofrom.report.sources import relative_path
from tofrom.report.text import describe_ranks
from tofrom.source.files import source_file

_SCHEMA: Final = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)


def render(findings: Sequence[Finding], runs: Sequence[Run] = ()) -> str:
    program = next((run.command[0] for run in runs if run.command), "unknown")
    kinds = sorted({finding.kind for finding in findings})
    run = {
        "tool": {"driver": {"name": "tofrom", "rules": [_rule(kind) for kind in kinds]}},
        "columnKind": "unicodeCodePoints",
        "invocations": [_invocation(run) for run in runs or [UNKNOWN]],
        "results": [
            {**_result(finding, program), "partialFingerprints": _prints(finding, fingerprint)}
            for finding, fingerprint in zip(findings, _fingerprints(findings), strict=True)
        ],
        "properties": {"verdict": verdict_of(findings, runs)},
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _invocation(run: Run) -> dict[str, object]:
    is_whole = run.ending == EXITED and not run.lost_findings
    notes = [{"level": "warning", "message": _message(each)} for each in doubts_of([run])]
    known = {
        "commandLine": run.title,
        "startTimeUtc": run.started,
        "properties": records.encode(run),
    }
    ending = {"exitSignalNumber" if run.ending == SIGNALLED else "exitCode": run.status}
    return {
        "executionSuccessful": is_whole,
        "toolExecutionNotifications": notes,
        **({} if run == UNKNOWN else known),
        **(ending if run.ending in (EXITED, SIGNALLED, CUT_SHORT, FAILED) else {}),
    }


def _prints(finding: Finding, own: str) -> dict[str, str]:
    """GitHub looks only at the second, which needs the source."""
    file, line = source_file(finding.location.file), finding.location.line
    known = line_hashes(file)[line - 1 : line] if file.content and line > 0 else []
    return {"tofrom/v1": own} | ({"primaryLocationLineHash": known[0]} if known else {})


def _fingerprints(findings: Sequence[Finding]) -> Iterator[str]:
    """They stay the same when lines move. Findings that are otherwise alike are numbered."""
    seen: Counter[bytes] = Counter()
    for each in findings:
        place = (os.path.basename(each.location.file), each.location.function)
        words = (each.kind, *place, each.variable, without_indices(each.object_name or ""))
        identity = json.dumps(words).encode()
        seen[identity] += 1
        yield f"{hashlib.sha256(identity).hexdigest()[:32]}:{seen[identity]}"


def _rule(name: str) -> dict[str, object]:
    # A report that a newer tofrom saved may have a kind that we do not know.
    kind = (KINDS | RETIRED_KINDS).get(name, Kind("error", f"A finding of the kind {name}"))
    return {
        "id": name,
        "shortDescription": {"text": kind.summary + "."},
        "fullDescription": {"text": f"{kind.summary}. `tofrom explain {name}` gives the rule."},
        "help": {"text": f"Run `tofrom explain {name}` for the rule and an example."},
        "defaultConfiguration": {"level": kind.severity},
    }


def _result(finding: Finding, program: str) -> dict[str, object]:
    lines = [finding.message, *finding.history]
    if finding.ranks:
        lines.append(describe_ranks(finding.ranks))
    if finding.help:
        lines.append(f"help: {finding.help}")
    # GitHub refuses a file that has a result with no place, so the program itself stands in.
    where = finding.location
    place = _location(
        replace(where, file=where.file or program, line=where.line if where.file else 0)
    )
    related = [each for each in finding.related if each.location.file]
    return {
        "ruleId": finding.kind,
        "level": finding.severity,
        "message": _message("\n".join(lines)),
        "locations": [place],
        "relatedLocations": [
            {"id": number, "message": _message(each.label), **_location(each.location)}
            for number, each in enumerate(related, 1)
        ],
        "stacks": [_stack(stack) for stack in finding.stacks],
        "fixes": [_fix(fix) for fix in finding.fixes],
        "properties": {
            "variable": finding.variable or None,
            "object": finding.object_name or None,
            "device": finding.device,
            "ranks": finding.ranks,
            "executions": finding.runs,
            **({"savedBytes": finding.saved_bytes} if finding.saved_bytes else {}),
        },
    }


def _stack(stack: Stack) -> dict[str, object]:
    frames = [{"location": _location(frame)} for frame in stack.frames]
    return {"message": _message(stack.role), "frames": frames}


def _fix(fix: Fix) -> dict[str, object]:
    changes = [
        {
            "artifactLocation": _artifact(file),
            "replacements": [_replacement(each) for each in fix.replacements if each.file == file],
        }
        for file in dict.fromkeys(each.file for each in fix.replacements)
    ]
    return {"description": _message(fix.description), "artifactChanges": changes}


def _replacement(replacement: Replacement) -> dict[str, object]:
    region = {
        "startLine": replacement.line,
        "startColumn": replacement.column,
        "endLine": replacement.end_line,
        "endColumn": replacement.end_column,
    }
    return {"deletedRegion": region, "insertedContent": {"text": replacement.text}}


def _message(text: str) -> dict[str, str]:
    # SARIF takes `{0}` for a placeholder and `[text](target)` for a link.
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}


def _location(location: Location) -> dict[str, object]:
    place: dict[str, object] = {}
    if location.file:
        place["physicalLocation"] = _physical_location(location)
    if location.function:
        place["logicalLocations"] = [{"name": location.function, "kind": "function"}]
    return place


def _artifact(file: str) -> dict[str, str]:
    # Relative paths let a service match the file to its own checkout.
    path = relative_path(file)
    return {"uri": ("file://" if os.path.isabs(path) else "") + quote(os.fsencode(path))}


def _physical_location(location: Location) -> dict[str, object]:
    physical: dict[str, object] = {"artifactLocation": _artifact(location.file)}
    if location.line:
        column = {"startColumn": location.column} if location.column else {}
        physical["region"] = {"startLine": location.line, **column}
    return physical
