"""What the functions of the C, mathematical and C++ libraries read and write; see roles.py."""

import re

from tofrom.toolchain.instrument import formats
from tofrom.toolchain.instrument.roles import (
    Role,
    Roles,
    after,
    before,
    both,
    number,
    pointer,
    product,
    result_exceeds,
    result_is_zero,
    stores,
)
from tofrom.toolchain.instrument.roles import ignored as _
from tofrom.toolchain.instrument.site import Site
from tofrom.toolchain.ir.queries import constant_string

# The sizes of types on x86-64 Linux. A `long double` has 10 bytes of value.
_INT, _WORD, _SEED48, _DRAND48 = 4, 8, 6, 24
_TIMESPEC, _TMS, _TM, _STAT, _RUSAGE = 16, 32, 56, 144, 144
_REAL_SIZES = {"f": 4, "": 8, "l": 10}
# The codes of C++'s arithmetic types in a symbol.
_CXX_SIZES = {"b": 1, "s": 2, "t": 2, "i": 4, "j": 4, "f": 4, "e": 10, **dict.fromkeys("lmxyd", 8)}

_SUCCEEDS = result_exceeds(0)
_STRING = before("load_string")
# A search or a conversion may stop anywhere, so only its first character is sure to be read.
_FIRST_CHARACTER = before("load", 1)
_NEW_STRING = after("store_string")
_STRING_IF_ANY = after("store_string", when=_SUCCEEDS)
_RECEIVED = stores(Site.result, _SUCCEEDS)
_SENT = before("output", number(2))
_SORTED = stores(product(number(1), number(2)))
_PRINTED = after("store_printed", -1, Site.result)
_PRINTED_WITHIN = after("store_printed", number(1), Site.result)
_LINE = after("store_line", Site.result)


def _string_within(limit: int) -> Role:
    """A string that is compared with itself is read up to its end or the limit."""
    return lambda site, at: before("compare_strings", pointer(at), number(limit))(site, at)


def _updates(size: int) -> Role:
    return both(before("load", size), stores(size))


def _status(size: int) -> Role:
    return stores(size, result_is_zero)


def _print_format(site: Site, position: int) -> None:
    for index in formats.printed_strings(constant_string(site.pointer(position)) or b""):
        _STRING(site, position + 1 + index)


def _scan_format(site: Site, position: int) -> None:
    """The result counts the arguments that got a value."""
    for index, size in enumerate(
        formats.scanned_sizes(constant_string(site.pointer(position)) or b"")
    ):
        was_read = result_exceeds(index)
        role = (
            after("store_string", when=was_read)
            if size == formats.STRING
            else stores(size, was_read)
        )
        role(site, position + 1 + index)


def _mathematics(suffix: str, size: int) -> dict[str, Roles]:
    return {
        f"sincos{suffix}": (_, stores(size), stores(size)),
        f"modf{suffix}": (_, stores(size)),
        f"frexp{suffix} lgamma{suffix}_r": (_, stores(_INT)),
        f"remquo{suffix}": (_, _, stores(_INT)),
    }


_GROUPS: dict[str, Roles] = {
    # Memory and strings
    "memcpy memmove mempcpy": (after("copy", pointer(1), number(2)), _, _),
    "bcopy": (_, after("copy", pointer(0), number(2)), _),
    "memset": (stores(number(2)), _, _),
    "wmemset": (stores(product(number(2), _INT)), _, _),
    "wmemcpy wmemmove": (after("copy", pointer(1), product(number(2), _INT)), _, _),
    "bzero explicit_bzero": (stores(number(1)), _),
    "posix_memalign": (_status(_WORD), _, _),
    "qsort": (_SORTED, _, _, _),
    "qsort_r": (_SORTED, _, _, _, _),
    "memcmp bcmp": (before("compare_bytes", pointer(1), number(2)), _, _),
    "strcmp": (before("compare_strings", pointer(1), -1), _),
    "strncmp": (before("compare_strings", pointer(1), number(2)), _, _),
    "strlen strdup puts": (_STRING,),
    "strrchr fputs": (_STRING, _),
    "strnlen strndup": (_string_within(1), _),
    "strchr strstr strspn strcspn strpbrk": (_FIRST_CHARACTER, _),
    "strcasecmp strcoll": (_FIRST_CHARACTER, _FIRST_CHARACTER),
    "strcpy stpcpy strcat": (_NEW_STRING, _STRING),
    "strncpy stpncpy": (stores(number(2)), _string_within(2), _),
    "strncat": (_NEW_STRING, _string_within(2), _),
    "strtok_r": (_, _, stores(_WORD)),
    # Conversions
    "atoi atol atoll atof": (_FIRST_CHARACTER,),
    "strtof strtod strtold": (_FIRST_CHARACTER, stores(_WORD)),
    "strtol strtoll strtoul strtoull strtoimax strtoumax": (_FIRST_CHARACTER, stores(_WORD), _),
    # Random numbers
    "rand_r": (_updates(_INT),),
    "erand48 nrand48 jrand48": (_updates(_SEED48),),
    "srand48_r": (_, stores(_DRAND48)),
    "drand48_r lrand48_r mrand48_r": (stores(_DRAND48), stores(_WORD)),
    "erand48_r nrand48_r jrand48_r": (_updates(_SEED48), _, stores(_WORD)),
    "random_r": (_, _status(_INT)),
    "getrandom": (_RECEIVED, _, _),
    "getentropy": (stores(number(1), result_is_zero), _),
    "arc4random_buf": (stores(number(1)), _),
    # Time and the system
    "time": (stores(_WORD),),
    "times": (stores(_TMS),),
    "gettimeofday": (_status(_TIMESPEC), _),
    "clock_gettime clock_getres": (_, _status(_TIMESPEC)),
    "timespec_get": (stores(_TIMESPEC, _SUCCEEDS), _),
    "localtime_r gmtime_r": (before("load", _WORD), stores(_TM, _SUCCEEDS)),
    "strftime": (_STRING_IF_ANY, _, _, _),
    "getrusage": (_, _status(_RUSAGE)),
    "stat lstat fstat": (_, _status(_STAT)),
    "getcwd": (_STRING_IF_ANY, _),
    "readlink": (_, _RECEIVED, _),
    # Input and output
    "fgets": (_STRING_IF_ANY, _, _),
    "getline": (_LINE, stores(_WORD, _SUCCEEDS), _),
    "getdelim": (_LINE, stores(_WORD, _SUCCEEDS), _, _),
    "fread": (stores(product(number(1), Site.result)), _, _, _),
    "fwrite": (before("output", product(number(1), number(2))), _, _, _),
    "read": (_, _RECEIVED, _),
    "pread recv": (_, _RECEIVED, _, _),
    "recvfrom": (_, _RECEIVED, _, _, _, _),
    "write": (_, _SENT, _),
    "pwrite send": (_, _SENT, _, _),
    "sendto": (_, _SENT, _, _, _, _),
    "printf": (_print_format,),
    "fprintf dprintf": (_, _print_format),
    "sprintf": (_PRINTED, _print_format),
    "snprintf": (_PRINTED_WITHIN, _, _print_format),
    "asprintf": (_LINE, _print_format),
    "vsprintf": (_PRINTED, _, _),
    "vsnprintf": (_PRINTED_WITHIN, _, _, _),
    "scanf": (_scan_format,),
    "fscanf": (_, _scan_format),
    "sscanf": (_FIRST_CHARACTER, _scan_format),
    # Under _FORTIFY_SOURCE, these get a flag or a capacity among their other parameters.
    "__fgets_chk": (_STRING_IF_ANY,),
    "__fread_chk": (stores(product(number(2), Site.result)),),
    "__printf_chk": (_, _print_format),
    "__fprintf_chk __dprintf_chk": (_, _, _print_format),
    "__sprintf_chk": (_PRINTED, _, _, _print_format),
    "__snprintf_chk": (_PRINTED_WITHIN, _, _, _, _print_format),
    "__asprintf_chk": (_LINE, _, _print_format),
    # The members of std::ostream and std::istream
    "_ZNSo5writeEPKcl": (_, _SENT, _),
    "_ZNSi4readEPcl": (_, stores(number(2)), _),
    "_ZNSi8readsomeEPcl": (_, _RECEIVED, _),
    "_ZNSi7getlineEPcl _ZNSi3getEPcl": (_, _NEW_STRING, _),
    "_ZNSi7getlineEPclc _ZNSi3getEPclc": (_, _NEW_STRING, _, _),
    "_ZNSi3getERc": (_, stores(1)),
    **{
        f"_ZNSirsER{code} _ZNSi10_M_extractI{code}EERSiRT_": (_, stores(size))
        for code, size in _CXX_SIZES.items()
    },
    **{
        names: roles
        for suffix, size in _REAL_SIZES.items()
        for names, roles in _mathematics(suffix, size).items()
    },
}
_FUNCTIONS = {name: roles for names, roles in _GROUPS.items() for name in names.split()}


def roles_for(name: str, parameter_count: int) -> Roles | None:
    """The program's own function may have one of these names, but seldom the parameters too."""
    variant = re.sub(r"_unlocked(?=_chk$)", "", name)
    plain = re.sub(r"^__(isoc\d\d_)?|(_unlocked|64)?(_chk)?$", "", name)
    roles = _FUNCTIONS.get(variant) or _FUNCTIONS.get(plain)
    return roles if roles and (len(roles) == parameter_count or name.endswith("_chk")) else None
