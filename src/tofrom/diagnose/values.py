"""Reads of the wrong value: stale-read and uninitialized-read."""

from __future__ import annotations

from tofrom.check.evidence import BadRead, Located
from tofrom.check.records import DirectiveItem, Record
from tofrom.diagnose.allocations import describe_storage
from tofrom.diagnose.lost_scalars import tell_private_results
from tofrom.diagnose.mends.choice import copied_for_call
from tofrom.diagnose.mends.clauses import (
    as_elsewhere,
    map_type_for,
    with_always,
    with_motion,
    without_own_copy,
)
from tofrom.diagnose.mends.places import references_of
from tofrom.diagnose.mends.updates import Updates
from tofrom.diagnose.scene import Scene
from tofrom.diagnose.story import Story, map_type
from tofrom.diagnose.variables import Variable, subject_in, variable_in, variable_of
from tofrom.diagnose.written import written
from tofrom.events.environment import Launch
from tofrom.events.evidence import Access, Evidence
from tofrom.mapping.entries import ASSOCIATED, DECLARED
from tofrom.mapping.items import FROM, IMPLICIT, IMPLIED, TO, DirectiveKind
from tofrom.native.layout import STYLE_WATCHED, TRAP_STALE_READ
from tofrom.report.finding import Finding
from tofrom.report.marks import mark_for
from tofrom.source.edits import map_type_of
from tofrom.source.syntax import last_name


def bad_read(scene: Scene, evidence: BadRead) -> Finding:
    access, found = evidence.access, evidence.found
    environment = access.environment or access.lender
    stale = access.trap.kind == TRAP_STALE_READ
    reader = access.routine or ("the host" if environment is None else "the kernel")
    device = found.record.device if found else environment.number if environment else None
    story = Story.at_access(scene, "stale-read" if stale else "uninitialized-read", access, device)
    if found is None:
        return _unmapped_storage(story, reader, access)
    variable = subject_in(story, found.record.entry, found.address, found.record)
    what = ("a copy of " if evidence.is_copy else "") + variable.spoken(
        found.address, story.location
    )
    history = _History(story, found, variable, access)
    if not stale:
        history.tell_undefined()
        return story.finding(
            f"{reader} reads {what}, which nobody wrote on the device", variable.name
        )
    newest = history.tell_stale()
    return story.finding(f"{reader} reads {what}, but its newest value {newest}", variable.name)


def launch_that_may_race(scene: Scene, evidence: Evidence) -> Launch | None:
    """For an undefined read of an array that another thread of its watched kernel may write."""
    if not isinstance(evidence, BadRead) or evidence.access.trap.kind == TRAP_STALE_READ:
        return None
    launch, found = evidence.access.launch, evidence.found
    if launch is None or not launch.style & STYLE_WATCHED:
        return None
    directive = launch.arguments.directive
    kernel = written(scene, directive)
    body = kernel and references_of(kernel)
    if kernel is None or body is None or found is None:
        return launch
    items = launch.items_of(found.record.entry)
    names = {last_name(kernel.file, Variable(scene, each, directive).name) for each in items}
    uses = [each for each in body[1] if each.last_name in names]
    return None if map_type_for(uses) == "to" else launch


def _unmapped_storage(story: Story, reader: str, access: Access) -> Finding:
    environment, trap = access.environment or access.lender, access.trap
    address = trap.detail or trap.address
    allocation = None if environment is None else environment.device.allocation_at(address)
    what = "a copy of device storage"
    if allocation is not None and allocation.allocated_by is not None:
        line = story.line(allocation.allocated_by, "allocated here")
        what = describe_storage(story, allocation, address)
        story.tell(f"{line} allocated these {allocation.size} bytes")
    if trap.kind == TRAP_STALE_READ:
        story.help = "update the variable that it was copied from before the copy is made"
        return story.finding(
            f"{reader} reads a copy of a value that the other side had overwritten"
        )
    story.help = "write it in a kernel, or fill it with omp_target_memcpy, before it is read"
    return story.finding(f"{reader} reads {what}, which nobody wrote")


class _History:
    """How one byte of one mapping came to be bad, and what mends that."""

    def __init__(self, story: Story, found: Located, variable: Variable, access: Access) -> None:
        self._is_copy = bool(access.trap.detail)
        self._story = story
        self._access = access
        self._record, self._address, self._on_device = found
        self._variable = variable
        self._updates = Updates(story, variable, found.record, found.address, access.launch)

    def _earlier(self, record: Record) -> _History:
        variable = variable_in(self._story, record.entry, self._address, record)
        return _History(self._story, Located(record, self._address, False), variable, self._access)

    def tell_stale(self) -> str:
        """Returns where the newest value is, to end the message with."""
        story, record = self._story, self._record
        sent_stale = record.bad_copy_in if self._covers(record.bad_copy_in) else None
        fetched_stale = record.bad_copy_out if self._covers(record.bad_copy_out) else None
        if sent_stale and record.kernel is None and self._tell_temporary():
            return "never reached that temporary"
        if sent_stale and record.earlier and (self._on_device or record.kernel is None):
            self._earlier(record.earlier)._tell_lost_on_device()
            line = story.line(sent_stale.directive, "mapped again")
            story.tell(f"{line} sent the old value again")
            return "was left on the device"
        if sent_stale and (self._on_device or fetched_stale):
            line = story.line(sent_stale.directive, "overwritten here")
            story.tell(self._kernel_wrote(), f"{line} copied the host's old value over it")
            story.help = (
                f"at {line}, send only what the host has changed, "
                "or fetch the kernel's results with `target update from` before it does"
            )
            return "was overwritten by a copy"
        if self._on_device:
            self._tell_stale_on_device()
            return "is on the host"
        if fetched_stale and not record.host_wrote and record.other_device is None:
            line = self._copy_back_place(fetched_stale)
            story.tell("a kernel copied stale data into it", f"{line} copied that back")
            story.help = "use `target update to` on the variable that the kernel copied from"
            return "never reached the device"
        if fetched_stale:
            line = self._copy_back_place(fetched_stale)
            overwritten = f"{line} copied the device's old value over it"
            story.tell(self._mapped(), self._host_wrote(), overwritten)
            self._advise_sending()
            return "was overwritten by a copy back"
        if record.entry.live:
            self._tell_stale_on_host()
        else:
            self._tell_lost_on_device()
        return f"is on device {record.device}"

    def _tell_temporary(self) -> bool:
        """Say so if the bytes came through a temporary that Flang made for an argument."""
        if not self._is_copy and (self._record.bad_copy_in is None or self._record.earlier):
            return False
        story = self._story
        for site in story.stacks.get("access", []) + story.stacks.get("launch", []):
            if section := copied_for_call(site):
                line = story.line(site.location, "copied to a temporary")
                story.tell(
                    f"{section.text} has gaps, so {line} passes a temporary that the host fills "
                    "from its own copy, which is stale"
                )
                story.is_about(story.object_name or section.name)
                story.help = "pass the whole array and the indices, or a section without gaps"
                return True
        return False

    def _tell_stale_on_device(self) -> None:
        story, record, idle = self._story, self._record, self._record.not_copied_in
        story.tell(self._mapped(), self._host_wrote(), self._partial_copy(record.copied_in))
        if self._variable.has_pointer_at(self._address):
            story.tell("it is a pointer, and the device's copy does not follow the host's")
            story.help = (
                "after the host sets it, map what it points to through this pointer, which "
                "attaches it; an update would send the host's address"
            )
            return
        if idle is not None:
            story.tell(self._idle_map(idle, "to", "it was already present"))
            if idle.directive is record.entry.directive and not self._is_structured(idle):
                story.help = "end the earlier mapping with `target exit data` when its use is over"
                return
        self._advise_sending()
        if idle is not None and self._updates.host_is_whole:
            types = ("to", "tofrom") if self._updates.device_never_writes else ("tofrom",)
            story.offer(with_always(variable_of(story, idle.item, idle.directive), *types))

    def _advise_sending(self) -> None:
        self._story.help = (
            f"after the host writes {self._name}, send just that part with `target update to`"
        )
        if self._record.other_device is None:
            self._offer_longer_update(self._record.copied_in, is_safe=self._updates.host_is_whole)
            self._story.offer(self._updates.send())

    def _offer_longer_update(self, use: DirectiveItem | None, *, is_safe: bool) -> None:
        """The last update stopped short of this byte."""
        if use is None or use.directive.kind is not DirectiveKind.UPDATE or self._covers(use):
            return
        copied = variable_of(self._story, use.item, use.directive)
        line = self._story.line(use.directive, "copied in part here")
        self._story.help = f"at {line}, widen {copied.clause}; or else {self._story.help}"
        self._story.offer(*as_elsewhere(copied) if is_safe else ())

    def _tell_stale_on_host(self) -> None:
        story, record, idle = self._story, self._record, self._record.not_copied_out
        story.tell(
            self._mapped(),
            self._kernel_wrote(),
            self._partial_copy(record.copied_out) or "it has not been copied back",
        )
        if idle is not None:
            story.tell(self._idle_map(idle, "from", "it stayed mapped"))
        if self._tell_temporary():
            return
        story.help = f"fetch what kernels wrote of {self._name} with `target update from`"
        if record.kernel is not None:
            kernel = story.line(record.kernel, "written by this kernel")
            story.help += f", between the kernel at {kernel} and this read"
        self._offer_longer_update(record.copied_out, is_safe=self._updates.device_is_whole)
        story.offer(self._updates.fetch())
        if idle is not None and self._updates.device_is_whole:
            story.offer(with_always(variable_of(story, idle.item, idle.directive), "from"))
        self._allow_for_kept_copy()

    def _tell_lost_on_device(self) -> None:
        story, record, unmapped = self._story, self._record, self._record.unmapped
        ending, mender = "it was unmapped without a copy back", self._variable
        if unmapped is not None and not self._is_structured(unmapped):
            line = story.line(unmapped.directive, "unmapped here")
            mender = variable_of(story, unmapped.item, unmapped.directive)
            kind = _written_type(mender) or map_type(unmapped.item.flags, leaving=True)
            ending = f"{line} unmapped it with `{kind}`"
        partly = self._partial_copy(record.copied_out)
        story.tell(self._mapped(), self._kernel_wrote(), partly, ending)
        idle = record.not_copied_out
        if idle is not None and not idle.item.flags & IMPLICIT:
            story.tell(self._idle_map(idle, "from", "it stayed mapped"))
        story.help = "copy back what kernels wrote, with `from`, before it is unmapped"
        if self._offer_to_unmap_scalar(idle):
            return
        if not (record.was_whole and story.offer(with_motion(mender, "from"))):
            if record.was_whole:
                story.offer(*as_elsewhere(mender))
            story.offer(self._updates.fetch())
        self._allow_for_kept_copy()

    def _offer_to_unmap_scalar(self, idle: DirectiveItem | None) -> bool:
        kernel = written(self._story.scene, idle.directive) if idle else None
        purpose = ", so that the kernel's reduction copies it in and out"
        return self._story.offer(without_own_copy(self._variable, kernel), purpose=purpose)

    def _allow_for_kept_copy(self) -> None:
        """The device may have worked in place on an input that the host still wants as it was."""
        story, record = self._story, self._record
        is_input = record.copied_in is not None and record.copied_out is None
        if self._access.environment or not is_input or not self._updates.has_other_use:
            return
        story.tell(
            "the host may be meant to keep its own copy, but under unified memory it would not"
        )
        mark = f"`{mark_for(story.kind, story.location.file)}`"
        place = f"at the end of {story.line(story.location, '')}"
        if record.entry.reason != DECLARED:
            place = f"before {story.line(record.entry.directive, 'mapped here')}"
        story.readings = (
            "if the host needs the device's values",
            f"if it needs its own, put {mark} {place}, or give the device a copy to work on",
        )

    def tell_undefined(self) -> None:
        story, record = self._story, self._record
        if record.earlier is not None and self._covers(record.copied_in):
            self._earlier(record.earlier).tell_undefined()  # the host's copy was already undefined
            return
        steps = [f"{self._mapped()}, which does not copy it in"]
        if self._flags & TO:
            line = story.line(record.entry.directive, "mapped here")
            steps = [f"{line} did not copy this part in"]
        is_filled_later = self._on_device and self._updates.host_has_written
        steps += [self._partial_copy(record.copied_in), self._host_wrote() * is_filled_later]
        if not self._on_device and record.copied_out is not None:
            line = self._copy_back_place(record.copied_out)
            steps.append(f"no kernel wrote it, and {line} copied the undefined bytes back")
        story.tell(*steps)
        if record.lost and tell_private_results(
            story, record.lost.use.directive, self._variable.name
        ):
            return
        idle = record.not_copied_in
        if idle is not None and not idle.item.flags & IMPLICIT:
            story.tell(self._idle_map(idle, "to", "it was already present"))
        if self._offer_to_unmap_scalar(idle):
            return
        if is_filled_later or record.entry.reason == ASSOCIATED:
            self._advise_sending()
            return
        story.help = "copy it in with `to`, or write it in a kernel first"
        story.offer(with_motion(self._variable, "to"))

    @property
    def _name(self) -> str:
        return self._variable.path(self._address) or "it"

    @property
    def _flags(self) -> int:
        """Those of the clauses that hold this byte. Others may have mapped its neighbours."""
        items = [each for each in self._record.items if not each.flags & IMPLIED]
        flags = [each.flags for each in items if 0 <= self._address - each.begin < each.size]
        found = [TO * any(each & TO for each in flags), FROM * any(each & FROM for each in flags)]
        return sum(found) if flags else self._record.entry.flags

    def _mapped(self) -> str:
        entry, variable = self._record.entry, self._variable
        if entry.reason == DECLARED:
            return f"{variable.declared_name} is declare target, so it is always present"
        line = self._story.line(entry.directive, "mapped here")
        if entry.reason == ASSOCIATED:
            return f"{line} associated it with device storage"
        kind = _written_type(variable) or map_type(self._flags)
        how = "implicitly" if variable.item.flags & IMPLICIT else f"with `{kind}`"
        return f"{line} mapped {variable.section()} {how}"

    def _kernel_wrote(self) -> str:
        story, record = self._story, self._record
        if record.kernel is None:
            return "a device routine wrote it"
        place = story.scene.place_of_frames([record.kernel_store] if record.kernel_store else [])
        if place.line:
            return f"the kernel wrote it at {story.line(place, 'written here')}"
        return f"the kernel at {story.line(record.kernel, 'written by this kernel')} wrote it"

    def _host_wrote(self) -> str:
        if self._record.other_device is not None:
            return f"a copy back from device {self._record.other_device} changed it"
        for site in self._updates.host_write[:1]:
            return f"the host wrote it at {self._story.line(site.location, 'written here')}"
        return "the host wrote it"

    def _covers(self, use: DirectiveItem | None) -> bool:
        return use is not None and 0 <= self._address - use.item.begin < use.item.size

    def _is_structured(self, use: DirectiveItem) -> bool:
        return self._story.scene.is_structured(use.directive)

    def _copy_back_place(self, use: DirectiveItem) -> str:
        line = self._story.line(use.directive, "copied back here")
        return f"the end of the region at {line}" if self._is_structured(use) else line

    def _partial_copy(self, use: DirectiveItem | None) -> str:
        if use is None or self._covers(use) or use.directive is self._record.entry.directive:
            return ""
        part = self._variable.section(use.item.begin, use.item.begin + use.item.size)
        if use.directive.kind is DirectiveKind.UPDATE:
            copied = variable_of(self._story, use.item, use.directive)
            part = copied.clause if copied.is_strided else part  # of which we hold one piece
        return f"{self._story.line(use.directive, 'copied in part here')} copied only {part}"

    def _idle_map(self, use: DirectiveItem, motion: str, reason: str) -> str:
        variable = variable_of(self._story, use.item, use.directive)
        kind = map_type(use.item.flags) if self._is_structured(use) else motion
        if use.directive.openacc and use.directive.kernel:  # Its maps are our own.
            kind = _written_type(variable)
        if kind and motion not in kind and use.directive.openacc:
            return ""
        line = self._story.line(use.directive, "this map copied nothing")
        if use.item.flags & IMPLICIT or not kind:
            return f"the implicit map at {line} copied nothing, because {reason}"
        clause = variable.clause if variable.known and use.item.size else self._variable.clause
        return f"map({kind}: {clause}) at {line} copied nothing, because {reason}"


def _written_type(variable: Variable) -> str:
    """A compiler may merge the map types of a struct and its members."""
    clause = variable.written[1] if variable.written else None
    return map_type_of(clause) if clause and clause.modifiers else ""
