"""Everything that the runtime knows about this process."""

from __future__ import annotations

import os
from typing import Final

from tofrom.abi.libraries import Library
from tofrom.errors import DeviceError
from tofrom.options import Options
from tofrom.runtime.environment import Environment, Observer

INITIAL_DEVICE: Final = -1


class Runtime:
    def __init__(self) -> None:
        self.options = Options()
        self.started = False
        self.offload = os.environ.get("OMP_TARGET_OFFLOAD", "").strip().lower()
        forced = os.environ.get("LIBOMPTARGET_TREAT_ATTACH_AUTO_AS_ALWAYS", "").strip().lower()
        self.always_attach = forced not in ("", "0", "false", "off", "no")
        self.libraries: dict[int, Library] = {}
        self.environments: list[Environment | None] = []  # one for each device, once it is used
        self.observers: list[Observer] = []

    def is_host(self, number: int) -> bool:
        return number == len(self.environments) or number == INITIAL_DEVICE

    def is_device(self, number: int) -> bool:
        return 0 <= number < len(self.environments)

    def environment(self, number: int) -> Environment | None:
        """The device with that number, ready for use, or None for the host."""
        if not self.is_device(number):
            if self.is_host(number) or self.offload == "disabled":
                return None
            raise self.no_such_device(number)
        environment = self.environments[number]
        if environment is None or len(environment.images) != len(self.libraries):
            from tofrom.runtime.loading import make_ready

            return make_ready(self, number)
        return environment

    def no_such_device(self, number: int) -> DeviceError:
        count = len(self.environments)
        have = f"{count} devices" if count != 1 else "1 device"
        return DeviceError(
            f"there is no device {number}: the program has {have}, and the host is number {count};"
            " --devices=N gives it more"
        )

    def in_use(self) -> list[Environment]:
        return [environment for environment in self.environments if environment is not None]


runtime: Final = Runtime()
