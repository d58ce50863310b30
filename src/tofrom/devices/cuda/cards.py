"""The GPUs in this machine."""

from __future__ import annotations

from tofrom.devices.cuda.driver import Driver
from tofrom.errors import DeviceError


class Card:
    def __init__(self, driver: Driver, number: int) -> None:
        count = count_cards(driver)
        if number >= count:
            raise DeviceError(f"device {number} needs GPU {number}, but the driver shows {count}")
        self._driver = driver
        self.handle = driver.check("find the card", driver.api.cuDeviceGet(number))
        major, minor = (self._ask(f"COMPUTE_CAPABILITY_{part}") for part in ("MAJOR", "MINOR"))
        self.capability = 10 * major + minor
        self.multiprocessors = self._ask("MULTIPROCESSOR_COUNT")
        self.resident_threads = self.multiprocessors * self._ask("MAX_THREADS_PER_MULTIPROCESSOR")
        self.reaches_pageable_memory = self._ask("PAGEABLE_MEMORY_ACCESS") != 0

    def name(self) -> str:
        returned = self._driver.api.cuDeviceGetName(256, self.handle)
        padded: bytes = self._driver.check("name the card", returned)
        return padded.partition(b"\0")[0].decode(errors="replace")

    def _ask(self, name: str) -> int:
        api = self._driver.api
        attribute = getattr(api.CUdevice_attribute, f"CU_DEVICE_ATTRIBUTE_{name}")
        returned = api.cuDeviceGetAttribute(attribute, self.handle)
        return int(self._driver.check("describe the card", returned))


def count_cards(driver: Driver) -> int:
    return int(driver.check("count the cards", driver.api.cuDeviceGetCount()))


def require_cards() -> list[Card]:
    """At least one. Raises DeviceError with the reason why there is none."""
    driver = Driver()
    return [Card(driver, number) for number in range(max(count_cards(driver), 1))]


def capabilities_present() -> list[int]:
    try:
        return [card.capability for card in require_cards()]
    except DeviceError:
        return []
