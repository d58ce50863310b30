"""Findings for which the compiler is to blame."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import replace

from tofrom.abi import derived_types
from tofrom.abi.derived_types import POINTER, DerivedTypes, TypedName
from tofrom.abi.marks import FOLLOWS_POINTERS, REPLACES_MAPPER
from tofrom.diagnose.openacc.words import is_generated
from tofrom.diagnose.scene import Scene
from tofrom.diagnose.variables import written_name
from tofrom.errors import Miscompiled
from tofrom.events.environment import Environment
from tofrom.events.evidence import Crash, DirectiveFault, Evidence
from tofrom.events.repairs import BuiltByPlainFlang, Repair
from tofrom.report.compiler_faults import finding_of, note_of_repair
from tofrom.report.finding import Finding, Location
from tofrom.source.directives import directive_at


def reconsider(
    scene: Scene, evidence: Evidence, usual: Callable[[], Finding | None]
) -> Finding | None:
    """`usual` words the evidence as the program's fault."""
    if isinstance(evidence, Repair):
        repaired = evidence.repaired
        place = Location(repaired.file and os.path.abspath(repaired.file), repaired.line)
        place = scene.place_of(repaired.directive) if repaired.directive else place
        if is_generated(place):
            return None
        subject = repaired.subject
        if repaired.directive and not subject:
            subject = written_name(scene, repaired.name, repaired.directive)
        return note_of_repair(repaired.fault, subject, place)
    if isinstance(evidence, BuiltByPlainFlang):
        return finding_of("plain-flang", "", scene.place_of(evidence.directive))
    if isinstance(evidence, DirectiveFault) and isinstance(evidence.fault, Miscompiled):
        fault, place = evidence.fault, scene.place_of(evidence.directive)
        return finding_of(fault.fault, fault.subject, place, evidence.environment.number)
    finding = usual()
    if finding and finding.kind == "unmapped-access" and isinstance(evidence, Crash):
        environment, address = evidence.access.environment, evidence.access.trap.address
        symbol = scene.global_at(address)
        if symbol and symbol.name.startswith("_ZTV"):
            blame = finding_of("virtual-call", "", finding.location, finding.device)
            return replace(
                finding,
                kind=blame.kind,
                message=blame.message,
                history=blame.history,
                help=blame.help,
            )
        if environment and (component := _pointer_that_flang_follows(scene, environment, address)):
            note = (
                f"Flang 22 would map {component} with its object, against the specification; "
                "`tofrom-fortran --deep-copy-pointers` keeps that"
            )
            return replace(finding, history=(*finding.history, note))
    if finding and finding.kind == "data-race" and (condition := _ignored_condition(finding)):
        blame = finding_of("nowait-argument", condition, finding.location)
        note = f"{blame.message}; if {condition} was false, this is the compiler's fault"
        return replace(finding, history=(*finding.history, note))
    return finding


def _ignored_condition(finding: Finding) -> str:
    """The argument of `nowait` on a directive that the finding points to."""
    for related in finding.related:
        directive = directive_at(related.location.file, related.location.line)
        for clause in directive.clauses_named("nowait") if directive else []:
            if clause.items:
                return clause.items[0].text
    return ""


def _pointer_that_flang_follows(scene: Scene, environment: Environment, address: int) -> str:
    """The pointer component of a mapped object whose target holds the address, if there is one."""
    process, types = scene.process, DerivedTypes(scene.process)
    for entry in environment.table.entries.overlapping(0, 1 << 47):
        name = entry.name
        if not isinstance(name, TypedName) or not name.type:
            continue
        if name.manner & (REPLACES_MAPPER | FOLLOWS_POINTERS) != REPLACES_MAPPER:
            continue
        layout = types.layout(name.type)
        pointers = [part for part in layout.parts if part.kind == POINTER]
        is_readable = pointers and process.try_read(entry.begin, entry.end - entry.begin)
        for element in (
            range(entry.begin, entry.end - layout.size + 1, layout.size) if is_readable else []
        ):
            for part in pointers:
                at = element + part.offset
                if 0 <= address - process.read_word(at) < derived_types.bytes_in(process, at):
                    return name.text + part.path if name.text else part.path[1:]
    return ""
