"""What is noticed in calls to libraries."""

from __future__ import annotations

from typing import NamedTuple

from tofrom.events.environment import Environment
from tofrom.events.evidence import Access, Evidence
from tofrom.mapping.items import Directive


class Use(NamedTuple):
    """A call to `routine` that returns to `caller`."""

    routine: str
    caller: int


class DeviceBufferInMpi(Evidence):
    """Under --no-gpu-aware-mpi."""

    def __init__(self, use: Use, environment: Environment, address: int) -> None:
        self.use = use
        self.environment = environment
        self.address = address

    def site(self) -> object:
        return (DeviceBufferInMpi, self.use)


class PendingBufferUsed(Evidence):
    """`other` touched a byte of the buffer of `request`. The byte is on the host for None."""

    def __init__(
        self,
        request: Use,
        other: Access | Directive | Use,
        environment: Environment | None,
        address: int,
        *,
        receives: bool,
        writes: bool,
    ) -> None:
        self.request = request
        self.other = other
        self.environment = environment
        self.address = address
        self.receives = receives
        self.writes = writes

    def site(self) -> object:
        other = self.other
        return (self.request, tuple(other.trap.frames) if isinstance(other, Access) else other)
