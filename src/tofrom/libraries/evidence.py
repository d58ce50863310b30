"""What is noticed in calls to libraries."""

from __future__ import annotations

from tofrom.events.environment import Environment
from tofrom.events.evidence import Evidence
from tofrom.races.evidence import Call


class DeviceBufferInMpi(Evidence):
    """Under --no-gpu-aware-mpi."""

    def __init__(self, call: Call, environment: Environment, address: int) -> None:
        self.call = call
        self.environment = environment
        self.address = address

    def site(self) -> object:
        return (DeviceBufferInMpi, self.call)
