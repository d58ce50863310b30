"""Clauses and directives that Flang refuses, and that others say just as well."""

from collections.abc import Iterator

from tofrom.source.directives import Clause, WrittenDirective
from tofrom.toolchain.faults import combined, wording
from tofrom.toolchain.faults.wording import Rewrite, rewrite, texts_of
from tofrom.toolchain.preprocessed import Edit, Place, Preprocessed
from tofrom.toolchain.side import Repair

_PREDEFINED_ALLOCATORS = {
    f"omp_{space}_mem_alloc"
    for space in (
        "default",
        "large_cap",
        "const",
        "high_bw",
        "low_lat",
        "cgroup",
        "pteam",
        "thread",
    )
}


def drop_hints(source: Preprocessed) -> Iterator[Rewrite]:
    """Those that cannot change a result."""
    for directive in source.directives:
        for clause in directive.clauses:
            if _is_hint(directive, clause):
                subject = f"`{clause.name}` on `{directive.name}`"
                yield rewrite(source, directive, "refused-hint", subject, wording.dropping(clause))


def _is_hint(directive: WrittenDirective, clause: Clause) -> bool:
    """A predefined allocator only says where a private variable had best lie."""
    if clause.name == "order":
        return directive.name.endswith("loop") and "taskloop" not in directive.name
    if clause.name in ("uses_allocators", "allocate") and combined.is_kernel(directive):
        allocators = (
            clause.modifiers if clause.name == "allocate" else clause.modifiers + clause.items
        )
        return all(each.text.lower() in _PREDEFINED_ALLOCATORS for each in allocators)
    return clause.name == "affinity"


def add_instead_of_subtracting(source: Preprocessed) -> Iterator[Rewrite]:
    """The partial results of a `-` reduction are added too."""
    for directive in source.directives:
        for clause in directive.clauses_named("reduction", "in_reduction", "task_reduction"):
            for sign in (each for each in clause.modifiers if each.text == "-"):
                yield rewrite(
                    source, directive, "minus-reduction", "", Edit(sign.begin, sign.end, "+")
                )


def drop_repeated_requirements(source: Preprocessed) -> Iterator[Rewrite]:
    """Each program unit must state them, but Flang takes none after the file's first kernel."""
    stated: set[str] = set()
    has_offloaded = False
    for directive in source.directives:
        has_offloaded |= "target" in directive.name.split()
        if directive.name == "requires":
            wanted = {each.lower() for each in texts_of(source, directive.clauses)}
            if has_offloaded and wanted <= stated:
                edit = wording.replacing(directive)
                yield rewrite(source, directive, "repeated-requires", "", edit)
            stated |= wanted


def separate_simd(source: Preprocessed) -> Iterator[Rewrite]:
    """Flang accepts these clauses once `target` is a directive of its own."""
    for directive in source.directives:
        lasts = list(wording.names_in(directive, "lastprivate"))
        if directive.name == "target teams distribute simd" and directive.clauses_named("default"):
            clause = "`default`"
        elif directive.name == "target simd" and lasts != combined.unmapped(
            source, directive, "lastprivate"
        ):
            clause = "`lastprivate` of a mapped variable"
        else:
            continue
        subject = f"{clause} on `{directive.name}`"
        yield rewrite(
            source, directive, "refused-simd", subject, *combined.split(source, directive)
        )


def list_index(source: Preprocessed, refusal: Repair) -> Iterator[Rewrite]:
    """The index of a DO loop is private in the innermost construct that has threads or tasks.

    Flang still asks that each `default(none)` around the loop names it.
    """
    from tofrom.source.statements import regions_around  # Its parser is slow to import.

    for line in source.lines_at(Place(refusal.file, refusal.line))[:1]:
        for directive, *_ in regions_around(source.file, source.file.start_of(line)):
            listed = {each.text.lower() for clause in directive.clauses for each in clause.items}
            if (
                "none" in map(str.lower, wording.names_in(directive, "default"))
                and refusal.subject not in listed
            ):
                edit = wording.adding(directive, f"private({refusal.subject})")
                yield rewrite(source, directive, refusal.fault, refusal.subject, edit)
