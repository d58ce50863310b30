"""A kernel's own storage: out-of-bounds and uninitialized-read of its variables and its heap."""

from __future__ import annotations

from tofrom.check.own_storage import OwnFault
from tofrom.debuginfo.symbols import readable
from tofrom.debuginfo.variables import Shape, find_shape
from tofrom.diagnose.mends.choice import references_at
from tofrom.diagnose.mends.private_values import PrivateCopy, only_private_read, private_copy
from tofrom.diagnose.scene import Scene
from tofrom.diagnose.stacks import Site, sites_of
from tofrom.diagnose.story import Story, count
from tofrom.native.layout import TRAP_OWN_STRAY_WRITE, TRAP_OWN_UNDEFINED_READ
from tofrom.report.finding import Finding, Location
from tofrom.source.directives import directive_at, without_section
from tofrom.source.files import source_file
from tofrom.source.syntax import assigned_from, mentions, nodes_on

_LARGEST_SCALAR = 16
_ALLOCATING = ("malloc", "calloc", "realloc", "aligned_alloc", "omp_alloc", "omp_aligned_alloc")


def own_fault(scene: Scene, fault: OwnFault) -> Finding | None:
    access, trap = fault.access, fault.access.trap
    assert access.environment is not None
    is_undefined = trap.kind == TRAP_OWN_UNDEFINED_READ
    name = fault.variable.name if fault.variable else ""
    mapped = {readable(each).rpartition("::")[2] for each in access.environment.mapped_team_locals}
    if is_undefined and name in mapped:
        return None  # `team-local-on-host` has said why it has no value
    is_freed = not is_undefined and not fault.variable and 0 <= fault.offset < trap.size
    kind = "uninitialized-read" if is_undefined else "out-of-bounds"
    story = Story.at_access(
        scene, "use-after-unmap" if is_freed else kind, access, access.environment.number
    )
    storage = _Storage(story, fault)
    if is_undefined:
        return storage.undefined_read()
    verb = "writes" if trap.kind == TRAP_OWN_STRAY_WRITE else "reads"
    return storage.use_after_free(verb) if is_freed else storage.stray(verb)


class _Storage:
    def __init__(self, story: Story, fault: OwnFault) -> None:
        self._story = story
        self._fault = fault
        self._size = fault.access.trap.size
        self._sites = story.stacks.get("access", [])
        self._name, self._line, self._element_size = (fault.variable or ("", 0, 0))[:3]
        if fault.variable and not self._name:
            self._name = only_private_read(self._sites)
        self._allocation = None if fault.variable else self._find_allocation()
        self._copy: PrivateCopy | None = private_copy(self._sites, self._name, self._line)
        self._shape = self._find_shape()
        self._is_part = not fault.variable or self._element_size > 0 or self._size > _LARGEST_SCALAR
        story.is_about(self._name)

    def _find_allocation(self) -> Location | None:
        access = self._fault.access
        sites = sites_of(self._story.scene, [access.trap.stack], access.environment)
        self._story.trace("allocation", sites)
        if not sites:
            return None
        place = sites[0].location
        names = (assigned_from(place.file, place.line, each) for each in _ALLOCATING)
        self._name = next(filter(None, names), "") or _only_array_at(self._sites)
        return place

    def _find_shape(self) -> Shape | None:
        """Flang describes a private array only where the host declares it, with its bounds."""
        sites = [*self._sites, *self._story.stacks.get("launch", [])[:1]]
        if not self._fault.variable or not self._name:
            return None
        shapes = (find_shape(*site.code, self._name, self._line) for site in sites)
        return next((each for each in shapes if each and each.layout.size == self._size), None)

    def _element(self) -> str:
        """Its name, or "" if that cannot be told."""
        offset = self._fault.offset
        element = self._shape.element(offset) if self._shape else ""
        if element and " " not in element and (element != self._name or 0 <= offset < self._size):
            return element
        is_plain = self._element_size and self._name and not self._story.fortran
        return f"{self._name}[{offset // self._element_size}]" if is_plain else ""

    def _whole(self) -> str:
        if self._name:
            return self._name
        return "a private variable" if self._fault.variable else "storage that it allocated"

    def _tell_origin(self) -> None:
        story, copy = self._story, self._copy
        element_size = self._shape.element_size if self._shape else self._element_size
        is_counted = element_size and self._size % element_size == 0
        extent = count(self._size // element_size, "element") if is_counted else ""
        if self._allocation is not None:
            line = story.line(self._allocation, "allocated here")
            story.tell(f"{line} allocated {count(self._size, 'byte')} in a kernel")
        elif copy is not None:
            line = story.line(copy.place, "made private here")
            made = f"a new {self._name}" + (f" of {extent}" if extent else "")
            story.tell(f"{copy.words} at {line} gives each {copy.owner} {made}")
        elif self._name and mentions(story.location.file, self._line, self._name):
            line = story.line(Location(story.location.file, self._line), "declared here")
            story.tell(f"{line} declares {self._name}" + (f", with {extent}" if extent else ""))
        elif self._name and extent:
            story.tell(f"{self._name} has {extent}")

    def stray(self, verb: str) -> Finding:
        self._tell_origin()
        is_before, element = self._fault.offset < 0, self._element()
        side = "before the start" if is_before else "past the end"
        larger = "allocate more" if self._allocation else f"make {self._whole()} larger"
        self._story.help = "keep the index inside it" + ("" if is_before else f", or {larger}")
        what = f"{element}, {side}" if element else side
        return self._story.finding(f"the kernel {verb} {what} of {self._whole()}", self._name)

    def use_after_free(self, verb: str) -> Finding:
        self._tell_origin()
        self._story.help = "free it only after its last use"
        message = f"the kernel {verb} {self._whole()} after it was freed"
        return self._story.finding(message, self._name)

    def undefined_read(self) -> Finding | None:
        story, copy, name = self._story, self._copy, self._whole()
        place = story.location
        directive = directive_at(place.file, place.line)
        reductions = directive.clauses_named("reduction") if directive else []
        reduced = {without_section(item.text).lower() for each in reductions for item in each.items}
        if self._name.lower() in reduced:
            story.help = f"give {name} its first value before the reduction"
        elif directive is not None or self._is_at_declaration():
            return None  # a clause such as `lastprivate` has only copied it
        elif copy is None:
            story.help = "write it before this line reads it"
            if self._fault.may_be_shared and self._is_part:
                story.help += "; if another thread does, put a barrier between the two"
        elif not story.offer(copy.mend(), purpose=", so that it starts with the outer value"):
            story.help = f"set {name} inside the construct before this line reads it"
            story.help += ", or make it `firstprivate` if it should start with the outer value"
        self._tell_origin()
        if self._fault.may_be_harmless:
            story.severity = "warning"
            story.tell("the value shows in none of this launch's results, so it may be unused")
        what = self._element() or (f"a part of {name}" if self._is_part else name)
        return story.finding(f"the kernel reads {what}, which nobody wrote", self._name)

    def _is_at_declaration(self) -> bool:
        """That is where Flang places the copy that `firstprivate` makes."""
        file, line = source_file(self._story.location.file), self._story.location.line
        return file.is_fortran and any(
            each.type == "variable_declaration" for each in nodes_on(file, line)
        )


def _only_array_at(sites: list[Site]) -> str:
    names = {each.name for site in sites[:1] for each in references_at(site) if each.subscripts}
    return names.pop() if len(names) == 1 else ""
