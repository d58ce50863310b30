"""Edits to map clauses: another map type, a section that fits, a clause that is missing."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from tofrom.diagnose.mends.choice import as_item
from tofrom.diagnose.mends.places import references_of
from tofrom.diagnose.mends.plans import whole_section
from tofrom.diagnose.mends.updates import whole_item
from tofrom.diagnose.scene import Scene
from tofrom.diagnose.stacks import Site
from tofrom.diagnose.variables import Variable
from tofrom.diagnose.written import Written, written
from tofrom.events.environment import Launch
from tofrom.mapping.items import IMPLICIT, Directive
from tofrom.source.directives import (
    Clause,
    ListItem,
    directives_in,
    without_last_section,
    without_section,
)
from tofrom.source.edits import (
    AddClause,
    Edit,
    MoveItem,
    RemoveItem,
    ReplaceItem,
    map_opening,
    map_type_of,
)
from tofrom.source.lengths import other_sections, still_holds
from tofrom.source.references import Reference
from tofrom.source.sections import Section, sweep_region, union, written_span
from tofrom.source.statements import procedure_at, regions_in
from tofrom.source.subscripts import brackets_in
from tofrom.source.syntax import key_of, last_name, text_of


def with_motion(variable: Variable, motion: str) -> Edit | None:
    """Make its clause copy `to` or `from` as well."""
    for (file, directive), clause, item in _clauses_behind(variable):
        old = map_type_of(clause)
        if clause.name == "map" and old not in (motion, "tofrom", "delete"):
            new = "tofrom" if old in ("to", "from") else motion
            return MoveItem(file, directive, clause, item, map_opening(clause, new))
    return _made_explicit(variable) if variable.written is None else None


def _clauses_behind(variable: Variable) -> Iterator[tuple[Written, Clause, ListItem]]:
    """Through a mapper, a member is copied only if the object's clause and its own both say so."""
    source = variable.source
    if variable.written is not None:
        yield variable.written
    if source is None or source.file.is_fortran:
        return
    mappers = [each for each in directives_in(source.file) if each.name == "declare mapper"]
    root, _, member = variable.name.partition(".")
    if len(mappers) != 1 or not (whole := source.find(root)):
        return
    yield source, *whole
    mapper = Written(source.file, mappers[0])
    for clause, item in mapper.items("map"):
        if without_section(item.text).partition(".")[2] == member:
            yield mapper, clause, item


def _made_explicit(variable: Variable) -> Edit | None:
    """`defaultmap` may have given an implicit map a type that copies too little."""
    kernel, flags = variable.source, variable.item.flags
    if kernel is None or not flags & IMPLICIT or not kernel.directive.clauses_named("defaultmap"):
        return None
    is_whole = variable.name.isidentifier() and variable.item.size > 0
    return AddClause(*kernel, f"map(tofrom: {variable.name})") if is_whole else None


def with_always(variable: Variable, *types: str) -> Edit | None:
    """If its clause has one of these map types."""
    if variable.written is None:
        return None
    (file, directive), clause, item = variable.written
    old = map_type_of(clause)
    opening = map_opening(clause, old, always=True)
    return MoveItem(file, directive, clause, item, opening) if old in types else None


def without_own_copy(variable: Variable, kernel: Written | None) -> Edit | None:
    """A region's `alloc` keeps the one kernel that reduces into a scalar from copying it."""
    if variable.written is None or kernel is None:
        return None
    source, clause, item = variable.written
    body = references_of(source)
    if body is None or body[0].is_kernel or not kernel.lists(item.text, "reduction"):
        return None
    kernels = [
        each
        for each in regions_in(source.file, source.directive.end, body[0].end)
        if each.is_kernel
    ]
    uses = [each for each in body[1] if each.key == key_of(source.file, item.text)]
    users = {e.directive for e in kernels for use in uses if e.holds(use.node.start_byte)}
    is_handed_on = any(each.is_argument or each.subscripts for each in uses)
    if users != {kernel.directive} or is_handed_on or map_type_of(clause) != "alloc":
        return None
    is_alone = len(source.items("map")) == 1
    return None if is_alone else RemoveItem(*source, clause, item)


def without_present(variable: Variable) -> Edit | None:
    """Only a kernel's own clause can take over the copying that an earlier map was to do."""
    if variable.written is None:
        return None
    source, clause, item = variable.written
    body = references_of(source)
    if body is None or not body[0].is_kernel:
        return None
    name = last_name(source.file, item.text)
    uses = [each for each in body[1] if each.last_name == name]
    return MoveItem(*source, clause, item, f"map({map_type_for(uses)}: ")


def map_type_for(uses: list[Reference]) -> str:
    """`from` would need proof that every element is written."""
    is_passed = any(each.is_argument and not each.subscripts for each in uses)
    is_exposed = any(each.is_exposed for each in uses)
    is_read_only = uses and not any(each.is_written for each in uses)
    return "to" if is_read_only and not is_passed and not is_exposed else "tofrom"


def _swept(scene: Scene, directive: Directive, name: str) -> tuple[Section | None, list[Reference]]:
    """What a kernel touches of an array, and its references to it."""
    kernel, code = written(scene, directive), scene.code_at(directive.caller)
    body = kernel and references_of(kernel)
    if kernel is None or body is None or code is None:
        return None, []
    uses = [each for each in body[1] if each.key == key_of(kernel.file, name)]
    # Whoever gets an element's address may go on to its neighbours.
    items = [as_item(e, code) if e.subscripts and not e.is_exposed else None for e in uses]
    if any(each is not None and each.key != uses[0].key for each in items):
        return None, []  # a table of pointers, whose rows no one clause can map
    return union(sweep_region(each, body[0]) if each else None for each in items), uses


def missing_map(scene: Scene, directive: Directive, name: str) -> tuple[str, str] | None:
    """The map type and the list item for an array that a kernel uses unmapped."""
    section, uses = _swept(scene, directive, name)
    kernel, code = written(scene, directive), scene.code_at(directive.caller)
    if not uses or kernel is None or code is None:
        return None
    item = section.item() if section and section.is_certain else None
    if item is None or item == uses[0].name:
        item = whole_item(uses[0], Site(scene.place_of(directive), code), kernel.directive.begin)
    return (map_type_for(uses), item) if item else None


def parent_maps(
    scene: Scene, launch: Launch, kernel: Written, members: list[str]
) -> list[tuple[str, str]]:
    """A member's clause ends the implicit map of its struct, whose other members may be used."""
    body, directive = references_of(kernel), launch.arguments.directive
    keys = {key_of(kernel.file, each) for each in members}
    uses = [each for each in body[1] if each.array != each.root] if body else []
    created = [
        Variable(scene, item, directive).name
        for item in launch.arguments.items
        if item.flags & IMPLICIT
        and (entry := launch.plan.entry_of(item))
        and launch.plan.creates(entry)
    ]
    maps = []
    for root in dict.fromkeys(text_of(each.file, each.root) for each in uses if each.key in keys):
        others = [
            each for each in uses if text_of(each.file, each.root) == root and each.key not in keys
        ]
        is_struct = not any(
            each.name.removeprefix(root).lstrip().startswith(("-", "[")) for each in others
        )
        if others and is_struct and {key_of(kernel.file, root), ""} & set(created):
            maps.append((map_type_for(others), root))
    return maps


def add_maps(kernel: Written, maps: list[tuple[str, str]]) -> Edit:
    kinds = dict.fromkeys(kind for kind, _ in sorted(maps))
    clauses = [f"map({k}: {', '.join(item for kind, item in maps if kind == k)})" for k in kinds]
    return AddClause(*kernel, " ".join(clauses))


def widened(scene: Scene, variable: Variable, kernel: Directive) -> list[Edit]:
    """To hold all that the kernel touches as well, wherever its procedure has that section."""
    source = written(scene, kernel)
    if variable.written is None or source is None:
        return []
    (file, directive), clause, item = variable.written
    name = without_section(item.text)
    if name != without_last_section(item.text):  # one row of a table
        return as_elsewhere(variable)
    is_near = source.file is file and procedure_at(file, directive.begin) == procedure_at(
        file, source.directive.begin
    )
    section, _ = _swept(scene, kernel, name) if is_near else (None, [])
    old = written_span(file, item.text)
    if section is not None and old is not None and section.is_certain:
        if map_type_of(clause) == "from" and not section.is_exact:
            return []  # the elements that it does not write would come back undefined
        # A kernel's own clause needs no more than the kernel touches.
        alone = section if source.directive == directive else None
        section = union([section, replace(section, spans=(old,))])
        section = section if section and section.spans[0] else alone
        span = section.spans[0] if section else None
        is_valid = span and (
            source.directive == directive
            or still_holds(file, span.low * span.high + span.high, directive.begin, directive.begin)
        )
        if section and is_valid and (text := section.item()):
            return _everywhere(variable, text)
    whole = whole_section(file, directive.begin, name, scene)
    if whole and map_type_of(clause) != "from":
        return _everywhere(variable, whole)
    return as_elsewhere(variable)


def as_section(variable: Variable) -> list[Edit]:
    """For `a[n]`, which is one element, where the first `n` were meant."""
    if variable.written is None:
        return []
    (file, _), _, item = variable.written
    groups = brackets_in(item.text, fortran=file.is_fortran)
    if len(groups) != 1 or groups[0].has_section or groups[0].end != len(item.text):
        return []
    lengths = [each.parts[0] for each in groups[0].subscripts]
    bounds = f"(1:{', 1:'.join(lengths)})" if file.is_fortran else f"[0:{lengths[0]}]"
    is_first = variable.item.begin == variable.item.base
    return [] if is_first else _everywhere(variable, item.text[: groups[0].begin] + bounds)


def as_elsewhere(variable: Variable) -> list[Edit]:
    """Make its section agree with a longer one that another directive has for the same array."""
    if variable.written is None:
        return []
    (file, directive), _, item = variable.written
    old = written_span(file, item.text)
    for text in other_sections(file, directive, item.text):
        new = written_span(file, text)
        if old and new and old.low == new.low and ((new.high - old.high).constant or 0) > 0:
            return [ReplaceItem(file, directive, item, text)]
    return []


def shortened(variable: Variable, room: int) -> list[Edit]:
    """For a section that has `room` bytes from its start to the end of its object."""
    if variable.written is None:
        return []
    (file, directive), _, item = variable.written
    name, span = without_section(item.text), written_span(file, item.text)
    if name != without_last_section(item.text):
        return []
    skipped = variable.item.begin - variable.item.base
    if file.is_fortran:
        return _everywhere(variable, name) if span and not skipped else []
    if span is not None and span.visited is not None and skipped > 0:
        # The length may have been written as the index of the end, or of the last element.
        for more in (1, 0):
            size = variable.item.size - skipped + more * variable.element_size
            if size == room or (size < room and not more):
                return _everywhere(variable, f"{name}[{span.low}:{span.visited - span.low + more}]")
    whole = whole_section(file, directive.begin, name)
    return _everywhere(variable, whole) if whole and not skipped else []


def _everywhere(variable: Variable, text: str) -> list[Edit]:
    """The directives that update or unmap a section must agree with the one that maps it."""
    assert variable.written is not None
    (file, directive), _, old = variable.written
    procedure = procedure_at(file, directive.begin)
    end = procedure.end_byte if procedure and "enter" in directive.name else directive.end
    if key_of(file, text) == key_of(file, old.text):
        return []
    return [
        ReplaceItem(file, each, item, text)
        for each in directives_in(file)
        if directive.begin <= each.begin < end
        for _, item in Written(file, each).items("map")
        if key_of(file, item.text) == key_of(file, old.text)
    ]


def mapped_in_place_of_device_pointer(
    scene: Scene, directive: Directive, name: str, *, is_present: bool
) -> Edit | None:
    """For a host pointer that a kernel was told is a device pointer."""
    kernel = written(scene, directive)
    for clause, item in kernel.items("is_device_ptr", "has_device_addr") if kernel else []:
        if kernel and key_of(kernel.file, without_section(item.text)) == key_of(kernel.file, name):
            found = missing_map(scene, directive, name)
            if is_present:
                found = ("alloc", name if kernel.file.is_fortran else f"{name}[:0]")
            return found and MoveItem(*kernel, clause, item, f"map({found[0]}: ", found[1])
    return None


def as_device_pointer(variable: Variable) -> Edit | None:
    """For a device address that a kernel's clause maps as if it were the host's."""
    if variable.written is None:
        return None
    source, clause, item = variable.written
    name, body = without_section(item.text), references_of(source)
    if body is None or not body[0].is_kernel or not name.isidentifier():
        return None
    opening = "has_device_addr(" if source.file.is_fortran else "is_device_ptr("
    return MoveItem(*source, clause, item, opening, name)
