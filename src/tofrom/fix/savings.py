"""Edits that may move fewer bytes. Each is a guess, until a run bears it out."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Final

from tofrom.fix.trials import Trial
from tofrom.report.finding import Finding, Fix, Location
from tofrom.report.fixes import replacements_of
from tofrom.source import residence
from tofrom.source.directives import WrittenDirective, directives_in, without_section
from tofrom.source.edits import Edit, describe
from tofrom.source.files import SourceFile

_WITHOUT_COPY_IN: Final = {"tofrom": "from", "to": "alloc"}
_WITHOUT_COPY_BACK: Final = {"tofrom": "to", "from": "alloc"}


def savings_in(trial: Trial) -> Iterator[tuple[Finding, Fix]]:
    """Data regions come first, since they make the clauses inside them idle."""
    notes = [each for each in trial.findings if each.saved_bytes and each.variable]
    for propose in (_regions, _narrowings):
        for note in notes:
            for file, directive in _directive_at(trial, note.location):
                for edits in propose(file, directive, note):
                    yield note, _fix_of(edits)
    for place in trial.copying_places:
        for file, directive in _directive_at(trial, place):
            for name, map_type, reason in _plain_from_source(file, directive):
                if edit := residence.with_map_type(file, directive, name, map_type):
                    message = f"{name} is copied more than it need be, since {reason}"
                    yield Finding("unused-transfer", message, place, name, "note"), _fix_of([edit])


def _directive_at(trial: Trial, place: Location) -> list[tuple[SourceFile, WrittenDirective]]:
    if not os.path.isfile(place.file):
        return []
    file = trial.version.file(place.file)
    return [(file, e) for e in directives_in(file) if e.first_line <= place.line <= e.last_line]


def _regions(file: SourceFile, directive: WrittenDirective, note: Finding) -> Iterator[list[Edit]]:
    if "update" in directive.name:
        yield from residence.fewer_updates(file, directive, note.variable)
    elif not note.kind.startswith("unused"):
        yield from residence.hoists(file, directive.begin, note.variable)


def _narrowings(
    file: SourceFile, directive: WrittenDirective, note: Finding
) -> Iterator[list[Edit]]:
    """A copy back stays unless the source shows that no kernel writes: another input might."""
    name = note.variable
    present = residence.present_map_type(file, directive, name)
    edits = []
    if present in _WITHOUT_COPY_BACK and residence.is_only_read(file, directive, name):
        edits.append(residence.with_map_type(file, directive, name, _WITHOUT_COPY_BACK[present]))
    elif note.kind == "unused-transfer" and present in _WITHOUT_COPY_IN:
        edits.append(residence.shortened_to_use(file, directive, name))
        if not note.help.startswith("shorten"):
            edits.append(residence.with_map_type(file, directive, name, _WITHOUT_COPY_IN[present]))
    if note.kind == "unused-transfer":
        edits.append(residence.shortened_to_use(file, directive, name))
    yield from ([each] for each in edits if each)


def _plain_from_source(
    file: SourceFile, directive: WrittenDirective
) -> Iterator[tuple[str, str, str]]:
    """Waste that has no note, since it is small or never looked at: a name, a map type and why."""
    clauses = directive.clauses_named("map")
    names = [without_section(item.text) for clause in clauses for item in clause.items]
    for name in dict.fromkeys(names + residence.implicit_arrays(file, directive)):
        present = residence.present_map_type(file, directive, name)
        if present in _WITHOUT_COPY_BACK and residence.is_scratch(file, directive, name):
            yield name, "alloc", "only kernels use it"
            yield name, _WITHOUT_COPY_BACK[present], "only kernels use it"
        if present == "tofrom" and residence.is_only_read(file, directive, name):
            yield name, "to", "no kernel writes it"
        if present == "tofrom" and residence.is_overwritten(file, directive, name):
            yield name, "from", "the kernel overwrites it"


def _fix_of(edits: list[Edit]) -> Fix:
    description = ", and ".join(describe(each, f"line {each.line}") for each in edits)
    return Fix(description, replacements_of(edits))
