"""Reads of the wrong value: stale-read, uninitialized-read and lost-scalar-write."""

from __future__ import annotations

from tofrom.check.evidence import (
    BadRead,
    Located,
    LostScalarRead,
)
from tofrom.check.records import Record, Use
from tofrom.devices.traps import Trap
from tofrom.diagnose.scene import Scene
from tofrom.diagnose.story import Story, map_type
from tofrom.diagnose.variables import Variable, variable_in
from tofrom.events.environment import Environment
from tofrom.mapping.entries import ASSOCIATED, DECLARED
from tofrom.mapping.items import FROM, IMPLICIT, TO, DirectiveKind
from tofrom.native.layout import (
    TRAP_STALE_READ,
)
from tofrom.report.finding import Finding


def bad_read(scene: Scene, evidence: BadRead) -> Finding:
    access, found = evidence.access, evidence.found
    environment, trap = access.environment, access.trap
    stale = trap.kind == TRAP_STALE_READ
    reader = "the host" if environment is None else "the kernel"
    device = found.record.device if found else environment.number if environment else None
    story = Story(
        scene,
        "stale-read" if stale else "uninitialized-read",
        scene.place_of_access(access),
        device,
    )
    if found is None:
        return _unmapped_storage(story, reader, environment, trap)
    variable = variable_in(story.scene, found.record.entry, found.address, found.record)
    what = ("a copy of " if evidence.is_copy else "") + variable.element(found.address)
    if not stale:
        _tell_undefined(story, found, variable)
        return story.finding(
            f"{reader} reads {what}, which nobody wrote on the device", variable.name
        )
    newest = _tell_stale(story, found, variable)
    return story.finding(f"{reader} reads {what}, but its newest value {newest}", variable.name)


def _unmapped_storage(
    story: Story, reader: str, environment: Environment | None, trap: Trap
) -> Finding:
    address = trap.detail or trap.address
    allocation = None if environment is None else environment.device.allocation_at(address)
    what = "a copy of device storage"
    if allocation is not None and allocation.allocated_by is not None:
        line = story.line(allocation.allocated_by, "allocated here")
        storage = (
            "a private copy"
            if allocation.allocated_by.kind is DirectiveKind.TARGET
            else "a device allocation"
        )
        what = f"byte {address - allocation.address} of {storage}"
        story.tell(f"{line} allocated these {allocation.size} bytes")
    if trap.kind == TRAP_STALE_READ:
        story.help = "update the variable that it was copied from before the copy is made"
        return story.finding(
            f"{reader} reads a copy of a value that the other side had overwritten"
        )
    story.help = "write it in a kernel, or fill it with omp_target_memcpy, before it is read"
    return story.finding(f"{reader} reads {what}, which nobody wrote")


def _mapped(story: Story, record: Record, variable: Variable) -> str:
    entry = record.entry
    if entry.reason == DECLARED:
        return f"{variable.name} is declare target, so it is always present"
    line = story.line(entry.directive, "mapped here")
    if entry.reason == ASSOCIATED:
        return f"{line} associated it with device storage"
    how = "implicitly" if variable.item.flags & IMPLICIT else f"with `{map_type(entry.flags)}`"
    return f"{line} mapped {variable.section()} {how}"


def _wrote(story: Story, who: str, store: int) -> str:
    place = story.scene.place_of_frames([store]) if store else None
    if place and place.line:
        return f"{who} wrote it at {story.line(place, 'written here')}"
    return f"{who} wrote it"


def _kernel_wrote(story: Story, record: Record) -> str:
    if record.kernel is None:
        return "a device routine wrote it"
    step = _wrote(story, "the kernel", record.kernel_store)
    if step.endswith(" it"):
        return f"the kernel at {story.line(record.kernel, 'written by this kernel')} wrote it"
    return step


def _covers(use: Use | None, address: int) -> bool:
    return use is not None and use.item.begin <= address < use.item.begin + use.item.size


def _clause(story: Story, use: Use, fallback: Variable) -> str:
    variable = Variable(story.scene, use.item, use.directive)
    return variable.clause if variable.known and use.item.size else fallback.clause


def _tell_stale(story: Story, found: Located, variable: Variable) -> str:
    """Returns where the newest value is, to end the message with."""
    record, address = found.record, found.address
    sent_stale = record.bad_copy_in if _covers(record.bad_copy_in, address) else None
    fetched_stale = record.bad_copy_out if _covers(record.bad_copy_out, address) else None
    if sent_stale and record.earlier and (found.on_device or record.kernel is None):
        earlier = record.earlier
        _tell_lost_on_device(
            story, earlier, address, variable_in(story.scene, earlier.entry, address, earlier)
        )
        story.tell(f"{story.line(sent_stale.directive, 'mapped again')} sent the old value again")
        return "was left on the device"
    if sent_stale and (found.on_device or fetched_stale):
        line = story.line(sent_stale.directive, "overwritten here")
        story.tell(_kernel_wrote(story, record), f"{line} copied the host's old value over it")
        story.help = _update_help(story, "from", variable, "before the host changes it")
        return "was overwritten by a copy"
    if found.on_device:
        _tell_stale_on_device(story, record, address, variable)
        return "is on the host"
    if fetched_stale and not record.host_wrote and record.other_device is None:
        line = _copy_back_place(story, fetched_stale)
        story.tell("a kernel copied stale data into it", f"{line} copied that back")
        story.help = "use `target update to` on the variable that the kernel copied from"
        return "never reached the device"
    if fetched_stale:
        line = _copy_back_place(story, fetched_stale)
        overwritten = f"{line} copied the device's old value over it"
        story.tell(_mapped(story, record, variable), _host_wrote(story, record), overwritten)
        story.help = _update_help(story, "to", variable, "after the host's write")
        return "was overwritten by a copy back"
    tell = _tell_stale_on_host if record.entry.live else _tell_lost_on_device
    tell(story, record, address, variable)
    return f"is on device {record.device}"


def _copy_back_place(story: Story, use: Use) -> str:
    line = story.line(use.directive, "copied back here")
    return f"the end of the region at {line}" if story.scene.is_structured(use.directive) else line


def _host_wrote(story: Story, record: Record) -> str:
    if record.other_device is not None:
        return f"a copy back from device {record.other_device} changed it"
    return _wrote(story, "the host", record.host_store)


def _update_help(story: Story, motion: str, variable: Variable, when: str) -> str:
    return f"{when}, add {story.pragma(f'target update {motion}({variable.clause})')}"


def _partial_copy(
    story: Story, use: Use | None, address: int, record: Record, variable: Variable
) -> str:
    if use is None or _covers(use, address) or use.directive is record.entry.directive:
        return ""
    part = variable.section(use.item.begin, use.item.begin + use.item.size)
    return f"{story.line(use.directive, 'copied in part here')} copied only {part}"


def _idle_map(story: Story, use: Use, motion: str, reason: str, variable: Variable) -> str:
    line = story.line(use.directive, "this map copied nothing")
    if use.item.flags & IMPLICIT:
        return f"the implicit map at {line} copied nothing, because {reason}"
    clause = _clause(story, use, variable)
    kind = map_type(use.item.flags) if story.scene.is_structured(use.directive) else motion
    story.help += f", or at {line} use map(always, {kind}: {clause})"
    return f"map({kind}: {clause}) at {line} copied nothing, because {reason}"


def _tell_stale_on_device(story: Story, record: Record, address: int, variable: Variable) -> None:
    story.help = _update_help(story, "to", variable, "before the kernel")
    story.tell(
        _mapped(story, record, variable),
        _host_wrote(story, record),
        _partial_copy(story, record.copied_in, address, record, variable),
    )
    if record.not_copied_in is not None:
        story.tell(_idle_map(story, record.not_copied_in, "to", "it was already present", variable))
        if (
            record.not_copied_in.directive is record.entry.directive
            and not story.scene.is_structured(record.entry.directive)
        ):
            exit_data = story.pragma(f"target exit data map(release: {variable.clause})")
            story.help = f"end the earlier mapping with {exit_data}"


def _tell_stale_on_host(story: Story, record: Record, address: int, variable: Variable) -> None:
    story.help = _update_help(story, "from", variable, "before this read")
    story.tell(
        _mapped(story, record, variable),
        _kernel_wrote(story, record),
        _partial_copy(story, record.copied_out, address, record, variable)
        or "it has not been copied back",
    )
    if record.not_copied_out is not None:
        story.tell(_idle_map(story, record.not_copied_out, "from", "it stayed mapped", variable))


def _tell_lost_on_device(story: Story, record: Record, address: int, variable: Variable) -> None:
    unmapped = record.unmapped
    partly = _partial_copy(story, record.copied_out, address, record, variable)
    ending = "it was unmapped without a copy back"
    if unmapped is not None and not story.scene.is_structured(unmapped.directive):
        line = story.line(unmapped.directive, "unmapped here")
        ending = f"{line} unmapped it with `{map_type(unmapped.item.flags, leaving=True)}`"
        story.help = f"at {line}, use map(from: {variable.clause})"
    else:
        line = story.line(record.entry.directive, "mapped here")
        kind = map_type(record.entry.flags | FROM)
        story.help = f"at {line}, use map({kind}: {variable.clause})"
    story.tell(_mapped(story, record, variable), _kernel_wrote(story, record), partly, ending)
    if record.not_copied_out is not None and not record.not_copied_out.item.flags & IMPLICIT:
        story.tell(_idle_map(story, record.not_copied_out, "from", "it stayed mapped", variable))


def _tell_undefined(story: Story, found: Located, variable: Variable) -> None:
    record, address = found.record, found.address
    if record.earlier is not None and _covers(record.copied_in, address):
        record = record.earlier  # the host's copy was already undefined
        variable = variable_in(story.scene, record.entry, address, record)
        found = Located(record, address, False)
    steps = [f"{_mapped(story, record, variable)}, which does not copy it in"]
    if record.entry.flags & TO:
        steps = [f"{story.line(record.entry.directive, 'mapped here')} did not copy this part in"]
    steps.append(_partial_copy(story, record.copied_in, address, record, variable))
    if not found.on_device and record.copied_out is not None:
        line = _copy_back_place(story, record.copied_out)
        steps.append(f"no kernel wrote it, and {line} copied the undefined bytes back")
    story.tell(*steps)
    kind = map_type(record.entry.flags | TO)
    line = story.line(record.entry.directive, "mapped here")
    story.help = f"at {line}, use map({kind}: {variable.clause})"
    if record.entry.reason == ASSOCIATED or (found.on_device and record.host_wrote):
        story.help = _update_help(story, "to", variable, "before the kernel")
    elif found.on_device and not story.scene.is_structured(record.entry.directive):
        story.help += _update_help(story, "to", variable, "; if the host fills it later")
    if record.not_copied_in is not None and not record.not_copied_in.item.flags & IMPLICIT:
        story.tell(_idle_map(story, record.not_copied_in, "to", "it was already present", variable))


def lost_scalar(scene: Scene, evidence: LostScalarRead) -> Finding:
    access, scalar = evidence.access, evidence.scalar
    story = Story(scene, "lost-scalar-write", scene.place_of_access(access), None)
    variable = Variable(story.scene, scalar.use.item, scalar.use.directive)
    name = variable.name or "a scalar"
    line = story.line(scalar.use.directive, "the kernel wrote its own copy")
    story.tell(
        f"{name} has no map clause at {line}, so the kernel got a firstprivate copy and wrote that"
    )
    clause = variable.clause
    story.help = f"at {line}, add map(tofrom: {clause}), or firstprivate({clause}) if that is meant"
    return story.finding(
        f"the host reads {name}, but the kernel's write to it was lost", variable.name
    )
