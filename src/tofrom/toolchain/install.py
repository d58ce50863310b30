"""Installing a private LLVM from conda-forge, without root."""

import asyncio
import fcntl
import os
import re
import shutil
import sys
import tempfile
import traceback
from urllib.parse import unquote

from tofrom.errors import TofromError, UsageError
from tofrom.toolchain.llvm import PREFERRED_RELEASE, Llvm, examine

_VERSION = f"{PREFERRED_RELEASE}.1.0"
_PACKAGES = (
    *(f"{name}=={_VERSION}" for name in ("clang", "clangxx", "clang-tools", "llvm-tools")),
    *(f"{name}={PREFERRED_RELEASE}" for name in ("llvm-openmp", "libclang13")),
)
# The parts of a URL that may be secret: the user and password, conda's token, and the query.
# A URL parser would not do, since a URL that it refuses must be masked too.
_SECRETS = re.compile(r"(?:^|(?<=://))(?!\w+://)(.+)(?=@)|(?<=/t/)([^/?#]+)|(?<=\?)(.+)", re.DOTALL)
_MASK = "***"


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
            # Nothing reads these records, and they repeat the channel's URL with its password.
            shutil.rmtree(os.path.join(staged, "conda-meta"), ignore_errors=True)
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
    from rattler import exceptions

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

    remedies = {
        exceptions.GatewayError: "check the network, or name a mirror in TOFROM_CHANNEL",
        exceptions.InstallerError: "check the network and the free space on the disk",
        exceptions.InvalidChannelError: "set TOFROM_CHANNEL to the URL of a conda-forge mirror",
        exceptions.SolverError: "the channel must hold conda-forge's packages for this system",
    }
    try:
        asyncio.run(solve_and_install())
    except Exception as error:  # rattler's errors share no base class
        if remedy := remedies.get(type(error)):
            reason = " ".join(str(error).replace("\nCaused by:", ":").split())
            message = f"cannot install LLVM from {channel}: {reason}; {remedy}"
            raise UsageError(_masked(message, channel)) from None
        # The command's own handler would print this traceback without the masks.
        message = f"internal error; please report it\n{traceback.format_exc().rstrip()}"
        raise TofromError(_masked(message, channel)) from None


def _masked(text: str, channel: str) -> str:
    """Hide the channel's secrets, also where the text has respelt its URL or quotes one alone."""
    text = text.replace(channel, _SECRETS.sub(_MASK, channel))
    text = re.sub(r"\w+://\S*[\w/=*]", lambda url: _SECRETS.sub(_MASK, url[0]), text)
    for match in _SECRETS.finditer(channel):
        secret = match[0].partition(":")[2] or match[0]
        for spelling in (secret, unquote(secret)):
            text = re.sub(rf"(?<!\w){re.escape(spelling)}(?!\w)", _MASK, text)
    return text
