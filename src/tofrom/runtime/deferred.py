"""--attach-conflict=during-kernels: a shared pointer holds a device address while a kernel runs."""

from collections.abc import Iterator
from contextlib import contextmanager

from tofrom.mapping.faults import AttachConflict
from tofrom.mapping.items import Construct
from tofrom.native import calls
from tofrom.native.bridge import read_word, write_words
from tofrom.runtime.environment import Environment
from tofrom.runtime.state import runtime

# The chain behind each deferred attachment, by its pointer's address.
conflicts: dict[int, AttachConflict] = {}


@contextmanager
def attached_for(environment: Environment, construct: Construct, nowait: bool) -> Iterator[None]:
    attachments = [
        attachment
        for attachment in environment.table.deferred_attachments()
        if read_word(attachment.begin) in (attachment.value, attachment.device_value)
    ]
    others_run = any(each.running for each in runtime.in_use())
    if attachments and (nowait or others_run or calls.in_parallel() & 1):
        from tofrom.runtime.events import report_overlap

        report_overlap(environment, construct, conflicts[attachments[0].begin])
    for attachment in attachments:
        write_words(attachment.begin, [attachment.device_value])
    yield
    for attachment in attachments:
        if read_word(attachment.begin) == attachment.device_value:
            write_words(attachment.begin, [attachment.value])
