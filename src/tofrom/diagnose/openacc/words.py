"""OpenACC's words for OpenMP's, in the sentences of findings."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Final

from tofrom.report.finding import Finding, Location, Replacement
from tofrom.source.directives import directives_in
from tofrom.source.files import SourceFile, source_file
from tofrom.source.tokens import OPENACC, OPENMP, lex_family

DATA_CLAUSES: Final = {
    "to": "copyin",
    "from": "copyout",
    "tofrom": "copy",
    "alloc": "create",
    "release": "delete",
    "delete": "delete",
}

# In order. Each is a phrase that no name of the user's can be taken for.
_PHRASES: Final = {
    r"no `taskwait`, barrier or dependence has covered it since": "nothing has waited for it",
    r"with `taskwait` or with `depend` on both": "with `{wait}`, or put both in one queue",
    r" does not wait, and": " is `async`, and",
    r"`target update from`": "`update self`",
    r"`target update to`": "`update device`",
    r"(`|omp )target (update|enter data|exit data|data)\b": r"\1\2",
    r"\b(a|the|this|earlier) target region": r"\1 compute construct",
    **{rf"\bmap\({theirs}: ": f"{ours}(" for theirs, ours in DATA_CLAUSES.items()},
    **{f"`{theirs}`": f"`{ours}`" for theirs, ours in DATA_CLAUSES.items()},
    r"\bmap clause": "data clause",
    r"\b(the|a) implicit map\b": "the implicit `copy`",
    r"\bis declare target(?! with)": "is in a `declare` directive",
    r"unless it is declare target with `indirect`": "and OpenACC has no calls through pointers",
    r"mark (\S+) `declare target indirect`, or call it directly": r"call \1 directly",
    r"`nowait`": "`async`",
    r", `lastprivate` or ": " or ",
    r"OpenMP shares it between them, although Clang happens to give each a copy": (
        "it is not private, and no iteration sets it before it reads it"
    ),
    r"is_device_ptr or has_device_addr": "`deviceptr`",
    r"\buse_device_(ptr|addr)\b": "`host_data use_device`",
    r"\bomp_target_alloc\b": "acc_malloc",
    r"\bomp_target_free\b": "acc_free",
    r"\bomp_get_mapped_ptr\b": "acc_deviceptr",
    r"\bomp_target_associate_ptr\b": "acc_map_data",
    r"(with|by) omp_target_memcpy\b": r"\1 an acc_memcpy routine",
    r"\bomp_target_memcpy\b": "acc_memcpy",
    r"read into a private variable, and put a barrier between that and the write": (
        "read one array and write another"
    ),
    r"put a barrier (between .*), where all threads reach it": r"end the loop \1",
    r"\b(two|between|across) teams\b": r"\1 gangs",
    r"\b(two|several) threads\b": r"\1 lanes",
    r"\b(one|each|earlier) thread\b": r"\1 lane",
    r"\bthread (\d+)": r"lane \1",
    r"\bteam (\d+)": r"gang \1",
    r"\b(one|each|the|its) team\b": r"\1 gang",
    r"(!\$|#pragma )omp\b": r"\1acc",
}


def is_openacc(place: Location) -> bool:
    """A program may have OpenMP's target constructs in some files, and OpenACC in others."""
    if not SourceFile.has_live_openacc:
        return False
    file = source_file(place.file)
    return any(lex_family(file, OPENACC)) or not any(
        each.name.startswith("target") for each in directives_in(file)
    )


def is_generated(place: Location) -> bool:
    """Whether the OpenMP at that place is tofrom's own lowering of OpenACC."""
    file = source_file(place.file)
    own = (file.line_at(each.begin) for each in lex_family(file, OPENMP))
    return is_openacc(place) and place.line not in own


def in_openacc(text: str, wait: str = "wait") -> str:
    for pattern, words in _PHRASES.items():
        text = re.sub(pattern, words.replace("{wait}", wait), text)
    return text


def with_sentinels(replacements: Iterable[Replacement]) -> tuple[Replacement, ...]:
    return tuple(
        replace(e, text=e.text.replace("!$omp", "!$acc").replace("#pragma omp", "#pragma acc"))
        for e in replacements
    )


def reworded(finding: Finding, wait: str) -> Finding:
    return replace(
        finding,
        message=in_openacc(finding.message, wait),
        history=tuple(in_openacc(each, wait) for each in finding.history),
        help=in_openacc(finding.help, wait),
        fixes=tuple(
            replace(
                fix,
                description=in_openacc(fix.description, wait),
                replacements=with_sentinels(fix.replacements),
            )
            for fix in finding.fixes
        ),
    )
