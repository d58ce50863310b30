"""Composite constructs with `simd` that Flang refuses or gets wrong. They can do without it."""

from collections.abc import Iterator

from tofrom.source.directives import Clause, WrittenDirective
from tofrom.toolchain.faults import wording
from tofrom.toolchain.faults.wording import Rewrite
from tofrom.toolchain.preprocessed import Edit, Preprocessed

_OF_SIMD = ("simdlen", "safelen", "aligned", "nontemporal")


def drop_from_taskloops(source: Preprocessed) -> Iterator[Rewrite]:
    for directive in source.directives:
        if directive.name.endswith("taskloop simd") and (edits := _without_simd(source, directive)):
            yield wording.rewrite(source, directive, "refused-hint", "`simd` on `taskloop`", *edits)


def drop_around_array_reductions(source: Preprocessed) -> Iterator[Rewrite]:
    """Each thread adds its lanes' results to the shared array, and not to its own copy."""
    for directive in source.directives:
        is_composite = directive.name.endswith(("do simd", "distribute simd"))
        names = wording.names_in(directive, "reduction") if is_composite else []
        kinds = {name: wording.is_array(source, directive, name) for name in names}
        if set(kinds.values()) - {False} and (edits := _without_simd(source, directive)):
            yield Rewrite(edits)
            arrays = (name for name in kinds if kinds[name])
            yield from (
                wording.rewrite(source, directive, "simd-reduction", name) for name in arrays
            )


def _without_simd(source: Preprocessed, directive: WrittenDirective) -> list[Edit]:
    """Only `do` has `linear` too."""
    needs_simd = directive.clauses_named("linear") and not directive.name.endswith("do simd")
    if needs_simd or not (found := wording.region(source, directive)):
        return []
    kept = wording.texts_of(source, (each for each in directive.clauses if not _is_of_simd(each)))
    return wording.renaming(source, found, directive.name.removesuffix(" simd"), kept)


def _is_of_simd(clause: Clause) -> bool:
    is_its_condition = clause.name == "if" and [each.text.lower() for each in clause.modifiers] == [
        "simd"
    ]
    return is_its_condition or clause.name in _OF_SIMD
