"""Taking the `target` off a combined construct, by the rules of OpenMP 5.2, section 17.2."""

from tofrom.source.directives import Clause, WrittenDirective, without_section
from tofrom.toolchain.faults import wording
from tofrom.toolchain.faults.wording import names_in, omp, texts_of
from tofrom.toolchain.preprocessed import Edit, Preprocessed

_OF_TARGET = (
    *("map", "device", "depend", "nowait", "defaultmap", "is_device_ptr", "has_device_addr"),
    *("in_reduction", "uses_allocators"),
)
_COME_BACK = ("reduction", "lastprivate", "linear")


def is_kernel(directive: WrittenDirective) -> bool:
    words = directive.name.split()
    return words[:1] == ["target"] and not {"data", "update"}.intersection(words)


def is_combined(directive: WrittenDirective) -> bool:
    return is_kernel(directive) and directive.name != "target"


def unmapped(source: Preprocessed, directive: WrittenDirective, *clause_names: str) -> list[str]:
    """The items of those clauses whose variables no `map` clause names."""

    def key(text: str) -> str:
        return without_section(text).lower() if source.is_fortran else without_section(text)

    mapped = set(map(key, names_in(directive, "map", "has_device_addr")))
    return [each for each in names_in(directive, *clause_names) if key(each) not in mapped]


def split(source: Preprocessed, directive: WrittenDirective) -> list[Edit]:
    """No edits, if we cannot tell where the construct ends."""
    found = wording.region(source, directive)
    if found is None:
        return []
    name, closing = directive.name.removeprefix("target "), wording.closing_of(source, found)
    results = unmapped(source, directive, *_COME_BACK)
    outer = texts_of(source, (each for each in directive.clauses if _is_outer(each, name)))
    outer += [f"map(tofrom: {each})" for each in dict.fromkeys(results)]
    outer += texts_of(source, closing.clauses if closing else ())
    given = unmapped(source, directive, "firstprivate")
    outer += [f"firstprivate({each})" for each in given if each not in results]
    inner = texts_of(source, (each for each in directive.clauses if _is_inner(each, name)))
    opening = wording.replacing(directive, omp("target", *outer), omp(name, *inner))
    if closing:
        return [opening, wording.replacing(closing, omp("end", name), omp("end target"))]
    return [opening, wording.after(source, found.end, omp("end target"))]


def _is_outer(clause: Clause, rest: str) -> bool:
    if clause.name == "if":
        return _leaf_of(clause) in ("", "target")
    return clause.name in _OF_TARGET or (clause.name == "thread_limit" and "teams" not in rest)


def _is_inner(clause: Clause, rest: str) -> bool:
    if clause.name == "if" and not _leaf_of(clause):
        return "parallel" in rest or "simd" in rest
    return not _is_outer(clause, rest) and (clause.name, rest) != ("firstprivate", "simd")


def _leaf_of(condition: Clause) -> str:
    return "".join(each.text.lower() for each in condition.modifiers)
