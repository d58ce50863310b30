"""The checker: it follows the runtime's events, and judges what the hooks ask about."""

from __future__ import annotations

from typing import Final

from tofrom.abi.objects import HostObject, HostObjects
from tofrom.check.judge import Judge
from tofrom.check.lifetimes import Lifetimes
from tofrom.check.overflow import exceeded_object
from tofrom.check.records import Records
from tofrom.check.states import States
from tofrom.check.twins import Twins
from tofrom.events.environment import Environment
from tofrom.mapping.items import Item
from tofrom.native.access import Process
from tofrom.native.shadow import Shadow


class Checker:
    def __init__(
        self, process: Process, objects: HostObjects, environments: list[Environment | None]
    ) -> None:
        self._shadow = shadow = Shadow(process)
        self._objects = objects
        self.records: Final = Records(environments)
        twins = Twins(process, shadow, self.records)
        self.states: Final = States(process, shadow, objects, self.records, twins)
        self.judge: Final = Judge(process, shadow, self.records, twins)
        self.lifetimes: Final = Lifetimes(process, shadow, self.records, twins)
        shadow.set_checking(True)

    def find_exceeded(self, item: Item) -> HostObject | None:
        return exceeded_object(self._shadow, self._objects, self.records, item)
