"""A source file's `requires` clauses, for files whose IR does not record them."""

import re

from tofrom.toolchain.front_end import FrontEnd

_BITS = {
    b"reverse_offload": 0x2,
    b"unified_address": 0x4,
    b"unified_shared_memory": 0x8,
    b"dynamic_allocators": 0x10,
}
_PRAGMA = re.compile(
    rb"^[ \t]*#[ \t]*pragma[ \t]+omp[ \t]+requires\b(.*)|omp::directive\s*\(\s*requires\b(.*)", re.M
)
_MODULE_ATTRIBUTE = re.compile(rb"omp\.requires = #omp<clause_requires ([^>]*)>")


def requirements_in_source(front_end: FrontEnd) -> int:
    """Ask the front end again, stopping early: the clause may sit in a header or a module."""
    if front_end.job.is_flang:
        text = front_end.printed("-emit-hlfir")
        clauses = b" ".join(_MODULE_ATTRIBUTE.findall(text))
    else:
        clauses = b" ".join(each[0] for each in _PRAGMA.finditer(front_end.source.whole.content))
    return sum(bit for name, bit in _BITS.items() if name in clauses)
