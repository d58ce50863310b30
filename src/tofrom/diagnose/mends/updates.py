"""`target update` directives that bring one side what it lacks, and overwrite nothing newer."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import Final

from tree_sitter import Node

from tofrom.check.records import Record
from tofrom.diagnose.mends.choice import (
    accessed_at,
    as_item,
    has_known_size,
    lent_before,
    passed_at,
)
from tofrom.diagnose.mends.places import (
    beside,
    beside_kernel,
    device_clause,
    joined_to_neighbour,
    references_of,
    updating,
)
from tofrom.diagnose.mends.plans import whole_section
from tofrom.diagnose.stacks import Site, sites_of, sites_of_directive
from tofrom.diagnose.story import Story
from tofrom.diagnose.variables import Variable, variable_of
from tofrom.diagnose.written import Written, written
from tofrom.events.environment import Launch
from tofrom.mapping.items import Directive
from tofrom.native.layout import BAD, OWN
from tofrom.native.shadow import Shadow
from tofrom.source.directives import directives_in
from tofrom.source.edits import Edit, InsertDirective
from tofrom.source.files import SourceFile, source_file
from tofrom.source.lengths import mapped_section
from tofrom.source.loops import is_loop
from tofrom.source.references import Reference, references_in
from tofrom.source.sections import Section, sweep, sweep_region, union
from tofrom.source.statements import parameters_of, procedure_at, regions_in, statements_on
from tofrom.source.syntax import ancestors, key_of, last_name, operands, text_of

_MOST_FRAMES: Final = 4


class Updates:
    """For the byte at a host address, in one mapping. `launch` is the kernel that read it."""

    def __init__(
        self, story: Story, variable: Variable, record: Record, address: int, launch: Launch | None
    ) -> None:
        self._story = story
        self._scene = story.scene
        self._variable = variable
        self._record = record
        self._address = address
        self._launch = launch
        self._reader = launch.arguments.directive if launch else None
        self._shadow = Shadow(story.scene.process)
        self._file = source_file(story.location.file)

    @functools.cached_property
    def host_write(self) -> list[Site]:
        stack = self._scene.process.function("tofrom_writer_of")(self._address)
        store = self._record.host_store
        return sites_of(self._scene, self._scene.remembered(stack) or ([store] if store else []))

    @functools.cached_property
    def _writing_launch(self) -> list[Site]:
        record, scene = self._record, self._scene
        addresses = scene.remembered(record.kernel_stack)
        return sites_of_directive(scene, record.kernel, addresses) if record.kernel else []

    @property
    def host_has_written(self) -> bool:
        """Since it was mapped or copied, at this very byte."""
        return self._shadow.has_state(self._address, self._address + 1, OWN)

    @functools.cached_property
    def device_never_writes(self) -> bool:
        """It has not so far, and no kernel in the source assigns to it or passes it on."""
        if self._record.kernel is not None:
            return False
        names = self._names | self._names_in(self._reader)
        files = {source_file(site.location.file) for site in self._story.stacks.get("launch", [])}
        regions = [(f, each) for f in files for each in regions_in(f, 0, len(f.content))]
        kernels = [
            references_of(Written(f, each.directive)) for f, each in regions if each.is_kernel
        ]
        return all(kernels) and not any(
            each.last_name in names
            and (each.is_written or (each.is_argument and not each.subscripts))
            for kernel in kernels
            if kernel
            for each in kernel[1]
        )

    @property
    def host_is_whole(self) -> bool:
        """Would sending all of it lose nothing, now or on a later turn of a loop?"""
        record = self._record
        if record.kernel is None:
            return self.device_never_writes
        return not self._shadow.has_state(record.begin, record.end, BAD)

    @property
    def device_is_whole(self) -> bool:
        record = self._record
        if not record.entry.live:
            return record.was_whole
        begin = record.entry.device
        return not self._shadow.has_state(begin, begin + record.end - record.begin, BAD)

    @property
    def has_other_use(self) -> bool:
        """Whether a kernel read it as an input, and the device's work has shown in another way."""
        kernel = written(self._scene, self._record.kernel) if self._record.kernel else None
        body = kernel and references_of(kernel)
        if kernel is None or body is None:
            return self._scene.has_fetched_since(self._record)
        file, names = kernel.file, self._names | self._names_in(self._record.kernel)
        procedure = procedure_at(file, kernel.directive.begin)
        regions = regions_in(file, *procedure.byte_range) if procedure else ()
        readers = [
            region
            for region in regions
            if region.is_kernel
            if any(
                each.last_name in names and each.is_read
                for node in region.statements
                for each in references_in(file, node)
            )
        ]
        has_later_reader = any(each.directive.begin > kernel.directive.begin for each in readers)
        return has_later_reader or (bool(readers) and self._scene.has_fetched_since(self._record))

    def send(self) -> Edit | None:
        """After the host's write, or else before the kernel."""
        if self._variable.has_pointer_at(self._address):
            return None
        barriers = self._story.stacks.get("launch", []) + self._writing_launch
        edit = self._beside_host("to", self.host_write, barriers, is_safe=self.host_is_whole)
        if edit is None and self._reader and self.device_never_writes:
            return self._beside_kernel("to", self._reader, is_safe=True)
        return edit

    def fetch(self) -> Edit | None:
        """Before the host's read, or else after the kernel."""
        record = self._record
        if self._variable.has_pointer_at(self._address):
            return None
        edit = None
        if record.entry.live and self._launch is None:
            has_news = self._shadow.has_state(record.begin, record.end, OWN)
            sites, is_safe = self._story.stacks.get("access", []), self.device_is_whole
            # A fetch must not cover what the host has written since.
            edit = self._beside_host(
                "from", sites, self._writing_launch, is_safe=is_safe, only_elements=has_news
            )
        if (
            edit is None
            and record.kernel is not None
            and record.kernel is not record.entry.directive
        ):
            return self._beside_kernel("from", record.kernel, is_safe=self.device_is_whole)
        return edit

    @functools.cached_property
    def _names(self) -> set[str]:
        """The last parts of the names that the object is known by."""
        variable = self._variable
        paths = [variable.path(self._address), variable.clause if variable.owner is None else ""]
        return {last_name(self._file, each) for each in paths} - {""}

    def _names_in(self, kernel: Directive | None) -> set[str]:
        """As a kernel's own items and the variables of its procedure have it."""
        names = set()
        if kernel is not None and kernel is self._record.entry.directive:
            names.add(self._variable.clause)
        if kernel is not None and kernel is self._record.kernel:
            names |= {
                variable_of(self._story, item, kernel).name for item in self._record.kernel_items
            }
        if kernel is not None and self._launch is not None and kernel is self._reader:
            items = self._launch.items_of(self._record.entry)
            names |= {variable_of(self._story, item, kernel).name for item in items}
        return {last_name(self._file, each) for each in names} - {""}

    def _names_at(self, site: Site, *, is_live: bool) -> set[str]:
        owners = self._story.owners
        aliases = owners.aliases_in(site.code, self._address, self._record.begin) if is_live else []
        return self._names | {last_name(self._file, each.name(self._address)) for each in aliases}

    def _beside_host(
        self,
        motion: str,
        sites: list[Site],
        barriers: list[Site],
        *,
        is_safe: bool,
        only_elements: bool = False,
    ) -> Edit | None:
        """Beside the access itself, or beside a call that leads to it.

        An update that is there already is the best place. A procedure with no directives that
        knows the data only as an argument may serve other data too, and is the worst.
        """
        found = list(self._host_places(motion, sites, barriers, is_safe, only_elements))
        joined = filter(None, (joined_to_neighbour(edit) for edit, _ in found))
        specific = (edit for edit, is_general in found if not is_general)
        return next(itertools.chain(joined, specific, (edit for edit, _ in found)), None)

    def _host_places(
        self,
        motion: str,
        sites: list[Site],
        barriers: list[Site],
        is_safe: bool,
        only_elements: bool,
    ) -> Iterator[tuple[Edit, bool]]:
        """Innermost first, each with whether its procedure is of general use."""
        writes = motion == "to"
        is_array = self._variable.element(self._address) != self._variable.path(self._address)
        for depth, site in enumerate(sites[:_MOST_FRAMES]):
            file, names = source_file(site.location.file), self._names_at(site, is_live=not writes)
            found = (
                accessed_at(site, names, writes=writes, is_array=is_array) if depth == 0 else []
            ) or passed_at(site, names)
            lent = lent_before(site, names) if writes and depth == 0 and not found else None
            if lent and is_safe and (edit := self._after_completion(lent, site)):
                yield edit, _is_in_general_procedure(lent)
            is_direct = bool(found) and depth == 0 and (found[0].is_written or not writes)
            stays = functools.partial(_stays_on_host, file, barriers)
            items = [as_item(each, site.code) for each in found]
            if found and found[0].is_argument and not found[0].subscripts and not any(items):
                items, is_direct = [found[0]], False  # a pointer, whose callee may use all of it
            sections = [sweep(each, stays) if each else None for each in items]
            section = union(sections)
            is_scattered = section is None or not section.is_exact or only_elements
            is_general = bool(found) and _is_in_general_procedure(found[0])
            if is_direct and writes and is_safe and (edit := self._after_setting_up(section, site)):
                yield edit, is_general
                continue
            if is_direct and is_scattered and (edit := self._each_element(motion, sections, site)):
                yield edit, is_general
                continue
            if (
                section is None
                or only_elements
                or not (is_safe or (is_direct and section.is_exact))
            ):
                continue
            item = _item_of(section, site, is_direct=is_direct)
            offset = section.statement.start_byte
            device = device_clause(self._scene, self._directives, file, offset, site)
            place = beside(file, section.statement, "", is_after=writes)
            if item and device is not None and (edit := updating(place, motion, item, device)):
                yield edit, is_general

    def _after_completion(self, lent: Reference, site: Site) -> Edit | None:
        """A call such as MPI_Wait has written what an earlier call was given."""
        file, (statement, *_) = lent.file, statements_on(lent.file, site.location.line)
        item = whole_item(lent, site, statement.start_byte)
        device = device_clause(self._scene, self._directives, file, statement.start_byte, site)
        place = beside(file, statement, "", is_after=True)
        return updating(place, "to", item, device) if item and device is not None else None

    def _after_setting_up(self, section: Section | None, site: Site) -> Edit | None:
        """Elements that are set once, one after another, are sent together after the last."""
        if (
            section is None
            or not section.spans
            or not all(e and e.is_single for e in section.spans)
        ):
            return None
        reference, last = section.reference, section.statement
        file = reference.file
        if any(is_loop(file, each) for each in (last, *ancestors(last))):
            return None
        last = _last_to_write(reference, last)
        item = reference.name if has_known_size(reference, site.code) else None
        device = device_clause(self._scene, self._directives, file, last.start_byte, site)
        place = beside(file, last, "", is_after=True)
        return updating(place, "to", item, device) if item and device is not None else None

    def _each_element(self, motion: str, sections: list[Section | None], site: Site) -> Edit | None:
        """For a statement that touches a few elements far apart. Each needs its own directive."""
        singles = [each for each in sections if each and each.is_exact and each.spans]
        if not singles or len(singles) < len(sections) or len({e.statement for e in singles}) > 1:
            return None
        if not all(span and span.is_single for each in singles for span in each.spans):
            return None
        file, statement = singles[0].reference.file, singles[0].statement
        device = device_clause(self._scene, self._directives, file, statement.start_byte, site)
        place = beside(file, statement, "", is_after=motion == "to")
        items = dict.fromkeys(filter(None, (each.item() for each in singles)))
        edits = (
            [updating(place, motion, item, device) for item in items] if device is not None else []
        )
        plain = [
            each for each in edits if isinstance(each, InsertDirective) and not each.association
        ]
        if not plain or len(plain) < len(edits):
            return None
        return replace(plain[0], others=tuple(each.text for each in plain[1:]))

    def _beside_kernel(self, motion: str, directive: Directive, *, is_safe: bool) -> Edit | None:
        kernel, code = written(self._scene, directive), self._scene.code_at(directive.caller)
        body = kernel and references_of(kernel)
        if kernel is None or body is None or code is None:
            return None
        region, references = body
        site, names = Site(self._scene.place_of(directive), code), self._names_in(directive)
        found = [each for each in references if each.last_name in (names or self._names)]
        found = [each for each in found if motion == "to" or each.is_written]
        if len({each.key for each in found}) != 1:
            return None
        items = [as_item(each, code) for each in found]
        section = union(sweep_region(each, region) if each else None for each in items)
        if section is None or not (is_safe or section.is_exact):
            return None
        item = _item_of(section, site, is_direct=True)
        device = device_clause(self._scene, [directive], kernel.file, kernel.directive.begin, site)
        if item is None or device is None:
            return None
        return updating(beside_kernel(kernel, "", is_after=motion == "from"), motion, item, device)

    @property
    def _directives(self) -> list[Directive | None]:
        return [self._reader, self._record.kernel, self._record.entry.directive]


def _last_to_write(array: Reference, statement: Node) -> Node:
    """The last in the row of statements, from this one on, that each write the array."""
    file, begin = array.file, statement.end_byte
    end = min(
        (each.begin for each in directives_in(file) if each.begin >= begin),
        default=len(file.content),
    )
    siblings = operands(statement.parent) if statement.parent else []
    for later in (each for each in siblings if begin <= each.start_byte and each.end_byte <= end):
        if not any(
            each.key == array.key and each.is_written for each in references_in(file, later)
        ):
            break
        statement = later
    return statement


def _is_in_general_procedure(use: Reference) -> bool:
    file, procedure = use.file, procedure_at(use.file, use.node.start_byte)
    if procedure is None or key_of(file, text_of(file, use.root)) not in parameters_of(
        file, procedure
    ):
        return False
    begin, end = procedure.byte_range
    return use.array == use.root and not any(begin <= e.begin < end for e in directives_in(file))


def _stays_on_host(file: SourceFile, barriers: list[Site], loop: Node) -> bool:
    """An update must stay inside a loop that launches a kernel on each turn."""
    begin, end = loop.start_byte, loop.end_byte
    lines = range(file.line_at(begin), file.line_at(end) + 1)
    return not any(
        site.location.file == file.path and site.location.line in lines for site in barriers
    ) and not any(
        begin <= each.begin < end and each.name.startswith("target") for each in directives_in(file)
    )


def _item_of(section: Section, site: Site, *, is_direct: bool) -> str | None:
    """A section that only some runs of its statement touch may lie outside its array."""
    reference = section.reference
    is_bare = not reference.subscripts
    if is_bare and (is_direct or reference.file.is_fortran):
        return reference.name
    if section.is_certain and not is_bare and (is_direct or reference.file.is_fortran):
        item = section.item()
        if item is not None and (item != reference.name or _is_whole(section, site)):
            return item
    return whole_item(reference, site, section.statement.start_byte)


def _is_whole(section: Section, site: Site) -> bool:
    return not section.is_guessed or has_known_size(section.reference, site.code)


def whole_item(reference: Reference, site: Site, offset: int) -> str | None:
    file, name = reference.file, reference.name
    if has_known_size(reference, site.code):
        return name
    return mapped_section(file, offset, name) or whole_section(file, offset, name)
