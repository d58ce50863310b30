"""--attach-conflict=during-kernels: a shared pointer holds a device address while a kernel runs."""

from __future__ import annotations

from tofrom.events.environment import Environment, in_use
from tofrom.events.evidence import Fatal, OverlappingKernel
from tofrom.mapping.entries import Attachment
from tofrom.mapping.items import Directive
from tofrom.native import calls
from tofrom.runtime.state import Runtime


def attach(
    runtime: Runtime, environment: Environment, directive: Directive, nowait: bool
) -> list[Attachment]:
    """Returns the attachments that `detach` must undo."""
    process = runtime.process
    attachments = [
        attachment
        for attachment in environment.table.deferred_attachments()
        if process.read_word(attachment.begin) in (attachment.value, attachment.device_value)
    ]
    others_run = any(each.running for each in in_use(runtime.environments))
    if attachments and (nowait or others_run or calls.in_parallel() & 1):
        conflict = runtime.conflicts[attachments[0].begin]
        raise Fatal(OverlappingKernel(environment.number, directive, conflict))
    for attachment in attachments:
        process.write_words(attachment.begin, [attachment.device_value])
    return attachments


def detach(runtime: Runtime, attachments: list[Attachment]) -> None:
    for attachment in attachments:
        if runtime.process.read_word(attachment.begin) == attachment.device_value:
            runtime.process.write_words(attachment.begin, [attachment.value])
