"""Hooks at calls to the C and C++ libraries, Fortran's runtime, BLAS and any other."""

import contextlib
import re
from collections.abc import Callable
from functools import partial

from tofrom.toolchain.instrument import blas_routines, foreign, formats, fortran
from tofrom.toolchain.instrument.hooks import Hooks
from tofrom.toolchain.instrument.site import OtherFunctionError, Site

_Action = Callable[[Site], None]

# The codes of C++'s arithmetic types in a symbol.
_CXX_SIZES = {"b": 1, "s": 2, "t": 2, "i": 4, "j": 4, "f": 4, "e": 10, **dict.fromkeys("lmxyd", 8)}


def hook_calls(hooks: Hooks, *, on_host: bool) -> None:
    if on_host:
        foreign.mark_checked(hooks.module)
    for function in [found for found in hooks.module.functions() if found.is_declaration]:
        action = _action_for(function.name)
        if on_host and not action and foreign.may_be_foreign(function):
            action = blas_routines.action_for(function.name) or foreign.watch
        if action:
            for call in function.calls():
                with contextlib.suppress(OtherFunctionError):
                    action(Site(hooks, call))


def _action_for(name: str) -> _Action | None:
    if name.startswith("_FortranA"):
        return fortran.action_for(name.removeprefix("_FortranA"))
    if extraction := re.fullmatch(r"_ZNSi(?:rsER(\w)|10_M_extractI(\w)EERSiRT_)", name):
        size = _CXX_SIZES.get(extraction[1] or extraction[2])
        return partial(_stores_fixed, size=size) if size else None
    plain = re.sub(r"^__(isoc\d\d_)?|(_unlocked|64)?(_chk)?$", "", name)
    if name.endswith("printf_chk"):  # a flag, and a buffer's size, come before the format
        return (
            partial(_prints, format_at=_FORTIFIED_FORMATS[plain])
            if plain in _FORTIFIED_FORMATS
            else None
        )
    if name.endswith("_chk") and plain in ("fread", "fgets"):  # the arguments are shifted
        return None
    return _C.get(plain)


def _copies(site: Site) -> None:
    site.after().hook("copy", site.pointer(0), site.pointer(1), site.number(2))


def _stores(site: Site, address: int, size: int) -> None:
    site.after().hook("store", site.pointer(address), site.number(size))


def _stores_fixed(site: Site, size: int) -> None:
    site.after().hook("store", site.pointer(1), site.module.i64(size))


def _sorts(site: Site) -> None:
    site.after().hook("store", site.pointer(0), site.builder.multiply(*map(site.number, (1, 2))))


def _compares(site: Site, hook: str) -> None:
    site.before().hook(hook, site.pointer(0), site.pointer(1), site.number(2))


def _compares_whole_strings(site: Site) -> None:
    site.before().hook("compare_strings", site.pointer(0), site.pointer(1), site.module.i64(-1))


def _reads_string(site: Site, at: int = 0) -> None:
    if not site.pointer(at).base.is_constant_global:
        site.before().hook("load_string", site.pointer(at))


def _copies_string(site: Site) -> None:
    _reads_string(site, 1)
    site.after().hook("store_string", site.pointer(0))


def _gets_line(site: Site) -> None:
    site.after().hook("store_string", site.if_result_exceeds(0, site.pointer(0)))


def _reads_items(site: Site) -> None:
    site.after().hook(
        "store", site.pointer(0), site.builder.multiply(site.number(1), site.result())
    )


def _writes_items(site: Site) -> None:
    site.before().hook("output", site.pointer(0), site.builder.multiply(*map(site.number, (1, 2))))


def _reads_bytes(site: Site) -> None:
    site.after().hook("store", site.pointer(1), site.if_result_exceeds(0, site.result()))


def _writes_bytes(site: Site) -> None:
    site.before().hook("output", site.pointer(1), site.number(2))


def _prints(site: Site, format_at: int) -> None:
    for position in formats.printed_strings(site.pointer(format_at).constant_string or b""):
        _reads_string(site, format_at + 1 + position)


def _prints_to_string(site: Site, format_at: int) -> None:
    """`snprintf` has its capacity before the format, and with none it writes nothing."""
    capacity = site.before().number(1) if format_at == 2 else site.module.i64(-1)
    site.after().hook("store_printed", site.pointer(0), capacity, site.result())
    _prints(site, format_at)


def _scans(site: Site, format_at: int) -> None:
    sizes = formats.scanned_sizes(site.pointer(format_at).constant_string or b"")
    for position, size in enumerate(sizes):
        address = site.after().pointer(format_at + 1 + position)
        if size == formats.STRING:
            site.hook("store_string", site.if_result_exceeds(position, address))
        else:
            site.hook("store", address, site.if_result_exceeds(position, site.module.i64(size)))


_FORTIFIED_FORMATS = {"printf": 1, "fprintf": 2}
_C: dict[str, _Action] = {
    **dict.fromkeys(("memcpy", "memmove", "mempcpy"), _copies),
    **dict.fromkeys(("memset", "strncpy"), partial(_stores, address=0, size=2)),
    **dict.fromkeys(("bzero", "explicit_bzero"), partial(_stores, address=0, size=1)),
    **dict.fromkeys(("memcmp", "bcmp"), partial(_compares, hook="compare_bytes")),
    "qsort": _sorts,
    "strncmp": partial(_compares, hook="compare_strings"),
    "strcmp": _compares_whole_strings,
    **dict.fromkeys(("strlen", "strdup", "strrchr", "puts", "fputs"), _reads_string),
    **dict.fromkeys(("strcpy", "stpcpy", "strcat"), _copies_string),
    "fgets": _gets_line,
    "fread": _reads_items,
    "fwrite": _writes_items,
    **dict.fromkeys(("read", "pread"), _reads_bytes),
    **dict.fromkeys(("write", "pwrite", "_ZNSo5writeEPKcl"), _writes_bytes),
    "_ZNSi4readEPcl": partial(_stores, address=1, size=2),
    "printf": partial(_prints, format_at=0),
    "fprintf": partial(_prints, format_at=1),
    "sprintf": partial(_prints_to_string, format_at=1),
    "snprintf": partial(_prints_to_string, format_at=2),
    "scanf": partial(_scans, format_at=0),
    **dict.fromkeys(("fscanf", "sscanf"), partial(_scans, format_at=1)),
}
