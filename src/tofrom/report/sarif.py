"""Findings as SARIF 2.1.0, which code-scanning services and editors read."""

import json
import os
from collections.abc import Sequence
from typing import Final
from urllib.parse import quote

from tofrom.report.finding import Finding, Location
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
        "properties": {
            "variable": finding.variable or None,
            "device": finding.device,
            "ranks": finding.ranks,
            **({"savedBytes": finding.saved_bytes} if finding.saved_bytes else {}),
        },
    }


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


def _physical_location(location: Location) -> dict[str, object]:
    # Relative paths let a service match the file to its own checkout.
    path = relative_path(location.file)
    uri = ("file://" if os.path.isabs(path) else "") + quote(os.fsencode(path))
    physical: dict[str, object] = {"artifactLocation": {"uri": uri}}
    if location.line:
        column = {"startColumn": location.column} if location.column else {}
        physical["region"] = {"startLine": location.line, **column}
    return physical
