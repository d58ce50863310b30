"""Turning evidence of waste into notes, each with the change that saves it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Final

from tofrom.diagnose.mends.plans import staying_edits
from tofrom.diagnose.mends.savings import Savings
from tofrom.diagnose.scene import Scene
from tofrom.diagnose.story import Story
from tofrom.diagnose.variables import Variable
from tofrom.mapping.items import ALWAYS, FROM, TO, Directive, DirectiveKind
from tofrom.profile.evidence import Amount, Clause, Origin
from tofrom.profile.verdicts import Verdicts, is_always_idle
from tofrom.report import units
from tofrom.report.finding import Finding
from tofrom.report.profile import Link
from tofrom.source.edits import InsertDirective

_SIDES: Final = {True: "device", False: "host"}
_IF_ALWAYS: Final = "if that holds for every input"


class Adviser:
    def __init__(self, scene: Scene, verdicts: Verdicts, link: Link | None) -> None:
        self._scene = scene
        self._verdicts = verdicts
        self._link = link

    def notes(self) -> list[Finding]:
        """Transfers before allocations, and the largest saving first."""
        verdicts = self._verdicts
        transfers = [
            *map(self._idle, verdicts.idle),
            *map(self._unread, verdicts.unread),
            *self._oversized(verdicts.oversized),
            *map(self._resent, verdicts.resent),
        ]
        allocations = [
            *map(self._repeated, verdicts.repeated),
            *map(self._unused, verdicts.unused),
        ]
        return [
            note
            for notes in (transfers, allocations)
            for note in sorted(notes, key=lambda note: -note.saved_bytes)
        ]

    def _idle(self, clause: Clause) -> Finding:
        earlier = clause.earlier
        assert earlier is not None
        bounces = earlier.to_device != clause.to_device
        story, variable = _begin(
            self._scene, "round-trip-transfer" if bounces else "duplicate-transfer", clause
        )
        side = _SIDES[clause.to_device]
        line = story.line(
            _written_at(story.scene, earlier), f"copied {variable.name or 'it'} before"
        )
        story.tell(
            f"nothing has changed it since {line} copied it to the {_SIDES[earlier.to_device]}",
            _share(clause.idle, clause.copies),
        )
        if is_always_idle(clause):
            story.help = f"{_without_copy(story, clause, variable)}, {_IF_ALWAYS}"
            story.offer(_savings(story, clause).without_copy(to_device=clause.to_device))
        elif clause.changed or bounces:
            story.help = f"copy {variable.clause} only after the other side has changed it"
        else:
            story.help = f"copy {variable.clause} once, before the loop"
            story.offer(*_savings(story, clause).out_of_loop(to_device=clause.to_device))
        message = (
            f"{_whole(variable)} comes back to the {side} unchanged"
            if bounces
            else f"{_whole(variable)} is copied to the {side}, which has those values already"
        )
        return self._transfer_note(story, message, variable, clause.idle)

    def _unread(self, clause: Clause) -> Finding:
        story, variable = _begin(self._scene, "unused-transfer", clause)
        saving = _sum([clause.unread, *(each.copies for each in clause.returns)])
        if clause.overwritten == clause.unread.count:
            reason = "kernels overwrite all of it before they read any"
        elif clause.replaced_by is not None:
            line = story.line(clause.replaced_by.directive, "copies it again")
            reason = f"{line} copies it again first"
        elif clause.returns:
            reason = "no kernel touches it, and it comes back unchanged"
        else:
            reason = "it stays unread until it is unmapped"
        story.tell(reason, _share(clause.unread, clause.copies))
        if clause.unread.count < clause.copies.count:
            story.help = f"copy {variable.clause} only before a kernel that reads it"
            story.offer(*_savings(story, clause).out_of_loop(to_device=True))
        elif clause.returns and clause.item.flags & FROM:
            story.help = f"use map(alloc: {variable.clause}), {_IF_ALWAYS}"
            story.offer(_savings(story, clause).without_copies())
        else:
            story.help = _without_copy(story, clause, variable)
            if clause.returns:
                story.help += f", and remove the copy back at {_lines(story, clause.returns)}"
            else:
                story.offer(_savings(story, clause).without_copy_in())
            story.help += f", {_IF_ALWAYS}"
        message = f"{_whole(variable)} is copied to the device, but no kernel reads it"
        return self._transfer_note(story, message, variable, saving)

    def _oversized(self, clauses: Iterable[Clause]) -> Iterator[Finding]:
        for clause in clauses:
            story, variable = _begin(self._scene, "unused-transfer", clause)
            item = clause.item
            grain = variable.element_size or item.size
            low, high = clause.low // grain * grain, -(-clause.high // grain) * grain
            section = variable.section(item.begin + low, item.begin + high)
            if 2 * (high - low) > item.size or " " in section:  # no clause could name that part
                continue
            returns = [each for each in clause.returns if not is_always_idle(each)]
            count = clause.copies.count + sum(each.copies.count for each in returns)
            story.help = f"shorten the section to {section}"
            if clause.directive.kind is not DirectiveKind.TARGET:
                story.help += ", here and wherever it is mapped or unmapped while present"
            story.offer(_savings(story, clause).shortened())
            saving = Amount()
            saving.add(count * (item.size - (high - low)), 0)
            message = f"{_whole(variable)} is copied to the device, but kernels use only {section}"
            yield self._transfer_note(story, message, variable, saving)

    def _resent(self, origin: Origin) -> Finding:
        resent = self._verdicts.resends(origin)
        returns = self._verdicts.bounced_copies(origin)
        clause = max(resent, key=lambda each: resent[each].size)
        story, _ = _begin(
            self._scene, "round-trip-transfer" if returns else "duplicate-transfer", clause
        )
        variable = _variable_near(story, origin, clause)
        times = _times(_sum(resent.values()).count)
        if returns:
            message = f"{_whole(variable)} goes to the host and comes back unchanged"
            story.tell(
                f"{_lines(story, returns)} copied it to the host and unmapped it",
                f"{_lines(story, resent)} sent the same values again, {times}",
            )
        else:
            message = f"{_whole(variable)} is sent to the device again, unchanged"
            story.tell(f"it was unmapped, and {_lines(story, resent)} sent it again, {times}")
        _keep_mapped(story, origin, variable)
        saving = _sum([*resent.values(), *self._verdicts.spared(origin)])
        return self._transfer_note(story, message, variable, saving)

    def _repeated(self, origin: Origin) -> Finding:
        directive = max(origin.sites, key=origin.sites.__getitem__, default=origin.directive)
        story = Story(
            self._scene, "repeated-allocation", self._scene.place_of(directive), origin.device
        )
        times = _times(origin.allocations.count)
        if origin.item is None:
            story.help = "allocate once, before the loop, and reuse the storage"
            message = f"omp_target_alloc allocates the same amount again after a free, {times}"
            return _allocation_note(story, message, "", origin.repeated)
        variable = Variable(story.scene, origin.item, origin.directive)
        _keep_mapped(story, origin, variable)
        message = f"{_whole(variable)} is allocated on the device and freed again, {times}"
        return _allocation_note(story, message, variable.name, origin.repeated)

    def _unused(self, origin: Origin) -> Finding:
        story = Story(
            self._scene, "unused-allocation", self._scene.place_of(origin.directive), origin.device
        )
        if origin.item is None:
            story.help = "remove the allocation"
            message = "no kernel or copy uses this storage from omp_target_alloc"
            return _allocation_note(story, message, "", origin.unused)
        variable = Variable(story.scene, origin.item, origin.directive)
        story.help = f"leave {variable.clause if variable.known else 'it'} unmapped"
        story.offer(Savings(story.scene, variable).without_item())
        message = f"{_whole(variable)} is allocated on the device, but no kernel or copy uses it"
        return _allocation_note(story, message, variable.name, origin.unused)

    def _transfer_note(
        self, story: Story, message: str, variable: Variable, saving: Amount
    ) -> Finding:
        text = f"could save {units.size(saving.size)}"
        if saving.count:
            text += f" in {units.counted(saving.count, 'copy', 'copies')}"
        if self._link is not None:
            text += (
                f", an estimated {units.duration(self._link.seconds(saving.size, saving.count))}"
            )
        story.tell(text)
        return _with_saving(story.finding(message, variable.name), saving)


def _allocation_note(story: Story, message: str, name: str, saving: Amount) -> Finding:
    count = units.counted(saving.count, "allocation")
    story.tell(f"could save {count}, of {units.size(saving.size)} in all")
    return _with_saving(story.finding(message, name), saving)


def _with_saving(finding: Finding, saving: Amount) -> Finding:
    return replace(finding, saved_bytes=saving.size, saved_count=saving.count)


def _begin(scene: Scene, kind: str, clause: Clause) -> tuple[Story, Variable]:
    story = Story(scene, kind, scene.place_of(_written_at(scene, clause)), clause.device)
    return story, Variable(story.scene, clause.item, clause.directive, clause.bounds)


def _savings(story: Story, clause: Clause) -> Savings:
    directive = _written_at(story.scene, clause)
    return Savings(story.scene, Variable(story.scene, clause.item, directive))


def _keep_mapped(story: Story, origin: Origin, variable: Variable) -> None:
    """The words name no section, since the loop may be where the array has another name."""
    story.help = (
        f"keep {variable.name or 'it'} on the device with a `target data` region "
        f"{_around(story, origin)}, and add `target update` wherever the host uses it in between"
    )
    edits, obstacle = staying_edits(story.scene, variable.source, variable.name)
    if any(isinstance(each, InsertDirective) for each in edits):
        story.offer(*edits)
    elif obstacle:
        story.tell(f"no edit is offered, since {obstacle}")


def _whole(variable: Variable) -> str:
    """Where bounds are unknown, the clause reads better than a description."""
    if not variable.known:
        return f"an item of {units.size(variable.item.size)}"
    section = variable.section()
    return variable.clause if " " in section else section


def _written_at(scene: Scene, clause: Clause) -> Directive:
    """The end of a `target data` region has its clauses from the start."""
    is_end = (
        clause.directive.kind is DirectiveKind.EXIT and clause.opener.kind is DirectiveKind.ENTER
    )
    return clause.opener if is_end and scene.is_structured(clause.opener) else clause.directive


def _variable_near(story: Story, origin: Origin, clause: Clause) -> Variable:
    """Where pointers are swapped, the first name is the one that holds before the loop."""
    here, first = story.scene.place_of(clause.directive), story.scene.place_of(origin.directive)
    if origin.item is not None and (here.file, here.function) == (first.file, first.function):
        return Variable(story.scene, origin.item, origin.directive)
    return Variable(story.scene, clause.item, clause.directive)


def _without_copy(story: Story, clause: Clause, variable: Variable) -> str:
    flags = clause.item.flags
    if clause.directive.kind is DirectiveKind.UPDATE:
        return f"remove {'to' if clause.to_device else 'from'}({variable.clause}) from this update"
    other = FROM if clause.to_device else TO
    if flags & other:
        always = "always, " if flags & ALWAYS else ""
        return f"use map({always}{'from' if clause.to_device else 'to'}: {variable.clause})"
    if clause.to_device or story.scene.is_structured(_written_at(story.scene, clause)):
        return f"use map(alloc: {variable.clause})"
    return f"use map(release: {variable.clause})"


def _around(story: Story, origin: Origin) -> str:
    if max(origin.sites.values()) > 1:
        return "around the loop"
    return f"around {_places(story, origin.sites, 'maps it')}"


def _lines(story: Story, clauses: Iterable[Clause]) -> str:
    return _places(story, [_written_at(story.scene, each) for each in clauses], "copies it")


def _places(story: Story, directives: Iterable[Directive], label: str) -> str:
    ordered = sorted(
        directives,
        key=lambda each: (story.scene.place_of(each).file, story.scene.place_of(each).line),
    )
    lines = list(dict.fromkeys(story.line(each, label) for each in ordered))
    return " and ".join(lines) if len(lines) < 3 else f"{lines[0]} and {len(lines) - 1} others"


def _share(part: Amount, whole: Amount) -> str:
    if part.count < whole.count:
        return f"this held for {part.count:,} of its {whole.count:,} copies"
    return f"this held for all {whole.count:,} copies" if whole.count > 1 else ""


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")


def _sum(amounts: Iterable[Amount]) -> Amount:
    total = Amount()
    for amount in amounts:
        total.add(amount.size, amount.count)
    return total
