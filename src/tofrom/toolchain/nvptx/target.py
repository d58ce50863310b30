"""Which GPU a command line asks for, and whether we can build for it."""

import importlib.util
import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from tofrom.errors import UsageError
from tofrom.toolchain.llvm import Llvm

TRIPLE = "nvptx64-nvidia-cuda"
PTX_FEATURE = "+ptx78"  # CUDA 11.8's, which every driver that cuda-bindings supports can read
OLDEST = 70
# The driver compiles this one's PTX for every later card, whether or not LLVM has heard of it.
NEWEST = 90
INSTALL = "install tofrom's `cuda` extra"

_FIRST_RELEASE = 22
_ARCHITECTURE = re.compile(r"sm_(\d+)[a-z]?")


class Target(NamedTuple):
    capability: int
    libdevice: str

    @property
    def name(self) -> str:
        return f"sm_{self.capability}"


def requested_capabilities(arguments: Sequence[str]) -> list[int]:
    """Those of --offload-arch, as 80 for sm_80. Other makers' names are left out."""
    names: list[str] = []
    for word, following in zip(arguments, [*arguments[1:], ""], strict=False):
        if word == "--offload-arch":
            names += following.split(",")
        elif word.startswith("--offload-arch="):
            names += word.partition("=")[2].split(",")
    capabilities = [int(match[1]) for name in names if (match := _ARCHITECTURE.fullmatch(name))]
    if "native" in names:
        from tofrom.devices.cuda.cards import capabilities_present

        capabilities += capabilities_present()
    return capabilities


def choose_target(llvm: Llvm, capabilities: Sequence[int]) -> Target:
    """One target whose code runs on all of these. Raises UsageError with what is in the way."""
    if max(capabilities) < OLDEST:
        raise UsageError(f"sm_{max(capabilities)} is too old; GPU code needs sm_{OLDEST} or later")
    if llvm.release < _FIRST_RELEASE:
        raise UsageError(f"GPU code needs LLVM {_FIRST_RELEASE} or later, not {llvm.version}")
    for name in ("llvm-link", "opt", "llc"):
        if not os.path.exists(tool(llvm, name)):
            raise UsageError(f"GPU code needs {tool(llvm, name)}; install llvm-{llvm.release}")
    libdevice = find_nvidia_file("nvvm/libdevice/libdevice.10.bc")
    if libdevice is None:
        raise UsageError(f"GPU code needs NVIDIA's libdevice; {INSTALL}")
    return Target(min(NEWEST, *(each for each in capabilities if each >= OLDEST)), libdevice)


def flag_for_cards_present(llvm: Llvm) -> str:
    """Raises TofromError if there is no card, or if we cannot build for it."""
    from tofrom.devices.cuda.cards import require_cards

    target = choose_target(llvm, [card.capability for card in require_cards()])
    return f"--offload-arch={target.name}"


def tool(llvm: Llvm, name: str) -> str:
    return os.path.join(llvm.prefix, "bin", name)


def find_nvidia_file(path: str) -> str | None:
    """In NVIDIA's wheels, which share one folder."""
    package = importlib.util.find_spec("nvidia")
    for folder in (package and package.submodule_search_locations) or []:
        if os.path.exists(found := os.path.join(folder, "cu13", path)):
            return found
    return None
