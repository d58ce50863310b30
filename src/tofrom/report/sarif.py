"""Findings as SARIF 2.1.0, which code-scanning services and editors read."""

import json
import os
from collections.abc import Sequence
from typing import Final
from urllib.parse import quote

from tofrom.report.finding import Finding, Fix, Location, Replacement, Stack
from tofrom.report.kinds import KINDS
from tofrom.report.sources import relative_path
from tofrom.report.text import describe_ranks

_SCHEMA: Final = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)


def render(findings: Sequence[Finding]) -> str:
    kinds = sorted({finding.kind for finding in findings})
    run = {
        "tool": {"driver": {"name": "tofrom", "rules": [_rule(kind) for kind in kinds]}},
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding) for finding in findings],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule(name: str) -> dict[str, object]:
    if name not in KINDS:  # from a report that a newer tofrom saved
        return {"id": name}
    return {
        "id": name,
        "shortDescription": {"text": KINDS[name].summary + "."},
        "help": {"text": f"Run `tofrom explain {name}` for the rule and an example."},
        "defaultConfiguration": {"level": KINDS[name].severity},
    }


def _result(finding: Finding) -> dict[str, object]:
    lines = [finding.message, *finding.history]
    if finding.ranks:
        lines.append(describe_ranks(finding.ranks))
    if finding.help:
        lines.append(f"help: {finding.help}")
    place = _location(finding.location)
    return {
        "ruleId": finding.kind,
        "level": finding.severity,
        "message": _message("\n".join(lines)),
        "locations": [place] if place else [],
        "relatedLocations": [
            {"id": number, "message": _message(related.label), **_location(related.location)}
            for number, related in enumerate(finding.related, 1)
        ],
        "stacks": [_stack(stack) for stack in finding.stacks],
        "fixes": [_fix(fix) for fix in finding.fixes],
        "properties": {
            "variable": finding.variable or None,
            "object": finding.object_name or None,
            "device": finding.device,
            "ranks": finding.ranks,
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
