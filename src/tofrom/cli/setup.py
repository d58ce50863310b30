"""`tofrom setup`."""

import contextlib
import os
import sys

from tofrom.errors import UsageError
from tofrom.toolchain.install import install
from tofrom.toolchain.llvm import PREFERRED_RELEASE, find_llvm, private_prefix


def main(force: bool) -> int:
    if not force and (chosen := _existing()):
        print(chosen)
        return 0
    prefix = private_prefix()
    print(f"Installing LLVM {PREFERRED_RELEASE} in {prefix}", file=sys.stderr, flush=True)
    llvm = install(prefix, os.environ.get("TOFROM_CHANNEL") or "conda-forge")
    print(f"Installed LLVM {llvm.version}, for C and C++, in {prefix}")
    with contextlib.suppress(UsageError):
        if (other := find_llvm()).prefix != prefix:
            print(f"{other.prefix} still comes first; set TOFROM_LLVM={prefix} to use the new one")
    return 0


def _existing() -> str | None:
    try:
        llvm = find_llvm()
    except UsageError:
        if os.environ.get("TOFROM_LLVM"):  # a download would not be used
            raise
        return None
    return f"LLVM {llvm.version} is in {llvm.prefix}; there is nothing to install"
