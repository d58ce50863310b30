"""Installing a private LLVM from conda-forge, without root."""

import asyncio
import fcntl
import os
import shutil
import sys
import tempfile

from tofrom.errors import UsageError
from tofrom.toolchain.llvm import PREFERRED_RELEASE, Llvm, examine

_VERSION = f"{PREFERRED_RELEASE}.1.0"
_PACKAGES = (
    *(f"{name}=={_VERSION}" for name in ("clang", "clangxx", "clang-tools", "llvm-tools")),
    *(f"{name}={PREFERRED_RELEASE}" for name in ("llvm-openmp", "libclang13")),
)


def install(prefix: str, channel: str) -> Llvm:
    """Replace `prefix`, or leave it as it was: a broken download never looks like an LLVM."""
    if (sys.platform, os.uname().machine) != ("linux", "x86_64"):
        raise UsageError("tofrom runs on x86-64 Linux only")
    parent = os.path.dirname(prefix)
    try:
        os.makedirs(parent, exist_ok=True)
        with (
            open(f"{prefix}.lock", "w") as lock,
            tempfile.TemporaryDirectory(prefix="download-", dir=parent) as scratch,
        ):
            fcntl.flock(lock, fcntl.LOCK_EX)
            staged = os.path.join(scratch, "llvm")
            _download(channel, staged, prefix, scratch)
            shutil.rmtree(prefix, ignore_errors=True)
            os.rename(staged, prefix)
    except OSError as error:
        raise UsageError(
            f"cannot install in {parent}: {error.strerror}; XDG_DATA_HOME chooses another place"
        ) from None
    return examine(prefix)


def _download(channel: str, staged: str, prefix: str, scratch: str) -> None:
    from pathlib import Path

    import rattler

    async def solve_and_install() -> None:
        records = await rattler.solve(
            [channel],
            _PACKAGES,
            gateway=rattler.Gateway(cache_dir=Path(scratch, "index")),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        megabytes = sum(record.size or 0 for record in records) // 10**6
        print(f"Downloading {len(records)} packages ({megabytes} MB)", file=sys.stderr, flush=True)
        await rattler.install(
            records,
            staged,
            cache_dir=Path(scratch, "packages"),
            alternative_target_prefix=prefix,
            show_progress=True,
        )

    try:
        asyncio.run(solve_and_install())
    except Exception as error:  # rattler's errors share no base class
        reason = str(error).strip().partition("\n")[0]
        raise UsageError(
            f"cannot install LLVM from {channel}: {reason}; "
            "check the network, or name a mirror in TOFROM_CHANNEL"
        ) from None
