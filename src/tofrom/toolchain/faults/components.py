"""`target update` of a component that is reached through another, which Flang refuses.

It takes `part%u` where `part` is associated with `g%blk(i)`.
"""

from collections.abc import Iterator, Sequence

from tofrom.source.directives import ListItem
from tofrom.source.subscripts import brackets_in
from tofrom.toolchain.faults import rows, wording
from tofrom.toolchain.faults.wording import Rewrite
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.preprocessed import Edit, Preprocessed
from tofrom.toolchain.side import Repair

FAULT = "update-through-pointer"
_PLACEHOLDER = "t__part"


def associate(source: Preprocessed, refusal: Repair) -> Iterator[Rewrite]:
    """If the condition is false, the path to the component need not be valid."""
    for directive in source.directives_at(refusal.file, refusal.line):
        items = [item for each in directive.clauses_named("to", "from") for item in each.items]
        owners = {item: owner for item in items if "%" in (owner := _owner_of(item))}
        if not owners:
            continue
        names = {
            owner: f"{_PLACEHOLDER}{at}" for at, owner in enumerate(dict.fromkeys(owners.values()))
        }
        opening = [f"associate({', '.join(f'{name} => {owner}' for owner, name in names.items())})"]
        closing = ["end associate"]
        for condition in wording.names_in(directive, "if"):
            opening, closing = [f"if ({condition}) then", *opening], [*closing, "end if"]
        edits = [
            wording.before(directive, *opening),
            wording.after(source, directive.end, *closing),
        ]
        for item, owner in owners.items():
            edits.append(Edit(item.begin, item.end, names[owner] + item.text.removeprefix(owner)))
        yield Rewrite(edits)
        yield from (wording.rewrite(source, directive, FAULT, owner) for owner in names)


def _owner_of(item: ListItem) -> str:
    """`g%blk(i)` for `g%blk(i)%u(1:g%n)`."""
    groups = brackets_in(item.text, fortran=True)
    has_section = groups and groups[-1].end == len(item.text)
    return item.text[: groups[-1].begin if has_section else None].rpartition("%")[0]


def restore_names(module: Module, repairs: Sequence[Repair]) -> None:
    """Findings show the item as it was written."""
    ours = [each for each in repairs if each.fault == FAULT]
    for arrays in rows.directives(module) if ours else []:
        owners = [each.subject for each in ours if each.line == arrays.line]
        for row in arrays.rows() if owners else []:
            number, sign, rest = row.text.removeprefix(_PLACEHOLDER).partition("%")
            if row.text.startswith(_PLACEHOLDER):
                row.rename(module, owners[int(number)].replace(" ", "") + sign + rest)
