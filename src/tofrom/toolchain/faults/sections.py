"""Sections with gaps in `target update`, which the compilers emit as contiguous.

Flang does that always, and Clang unless it sees a constant stride. The stride never reaches the IR.
So we compile the host's side again from an edited source, in which a variable that describes
the section stands in the place of each such list item. abi/strides.py reads that description.
"""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tofrom.abi import marks
from tofrom.errors import Miscompiled
from tofrom.native.layout import STRIDED_RECORD_MARK
from tofrom.source.directives import ListItem, WrittenDirective
from tofrom.source.subscripts import brackets_in, has_gaps, may_have_gaps
from tofrom.toolchain.faults import rows, subscripts, wording
from tofrom.toolchain.front_end import FrontEnd
from tofrom.toolchain.ir.enumerations import Opcode
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value
from tofrom.toolchain.preprocessed import Edit, Place, Preprocessed
from tofrom.toolchain.side import Repair

_DATA_CLAUSES = ("map", "to", "from", "use_device_addr", "has_device_addr")


class Section(NamedTuple):
    """`placeholder` replaces the item. It is a variable's name, unless the item is only widened."""

    place: Place
    directive: WrittenDirective
    item: ListItem
    placeholder: str

    @property
    def is_described(self) -> bool:
        return "(" not in self.placeholder


def find(module: Module, front_end: FrontEnd) -> list[Section]:
    """Those that the compiler has not described itself, and those of subscripts.py."""
    has_misplaced = front_end.job.is_flang and any(subscripts.misplaced(module))
    if not has_misplaced and not any(module.calls_to(name) for name in rows.UPDATES):
        return []
    updates = [arrays for arrays in rows.directives(module) if arrays.is_update]
    source, found = front_end.source, list[Section]()
    for directive in source.directives:
        place = source.place_of(directive.first_line)
        items = list(_items_with_gaps(source, directive))
        emitted = [each for each in updates if _may_be(each, place)] if items else []
        if not any(_lacks_strides(arrays, len(items)) for arrays in emitted):
            items = []
        for item in items:
            found.append(Section(place, directive, item, f"t__{len(found):x}"))
        for clause in directive.clauses_named(*_DATA_CLAUSES) if has_misplaced else []:
            for item in clause.items:
                if item not in items and (wide := subscripts.widened(item.text)) != item.text:
                    found.append(Section(place, directive, item, wide))
    return found


def misplaced_repairs(module: Module) -> list[Repair]:
    """The repair of a section with gaps is noted by the run, which sees whether it had any."""
    return [
        arrays.repair("misplaced-section", text) for arrays, text in subscripts.misplaced(module)
    ]


def refuse_unrepaired(module: Module, main_file: str) -> None:
    """Flang's names of the items show what the source did not. Clang's are read at run time."""
    for arrays, text in subscripts.misplaced(module):
        raise Miscompiled("misplaced-section", text, arrays.call.file or main_file, arrays.line)
    for arrays in rows.directives(module):
        for row in arrays.rows() if arrays.is_update else []:
            if not row.bits & rows.STRIDED and has_gaps(row.text):
                file = arrays.call.file or main_file
                raise Miscompiled("lost-stride", row.text, file, arrays.line)


def _items_with_gaps(source: Preprocessed, directive: WrittenDirective) -> Iterator[ListItem]:
    clauses = directive.clauses_named("to", "from") if directive.name == "target update" else []
    for clause in clauses:
        if all(modifier.text.lower() == "present" for modifier in clause.modifiers):
            yield from (i for i in clause.items if may_have_gaps(i.text, fortran=source.is_fortran))


def _may_be(arrays: rows.Arrays, place: Place) -> bool:
    is_in_file = not arrays.call.file or os.path.abspath(arrays.call.file) == place.path
    return is_in_file and arrays.line in (0, place.line)


def _lacks_strides(arrays: rows.Arrays, count: int) -> bool:
    """A placeholder would not be given its elements' mapper."""
    listed = arrays.rows()
    described = sum(bool(row.bits & rows.STRIDED) for row in listed)
    return described < count and not any(row.mapper for row in listed)


def compile_again(front_end: FrontEnd, sections: list[Section], others: Iterable[Edit]) -> None:
    """Write the IR anew, with the `others` made too."""
    source = front_end.source
    edits = [
        *others,
        *(Edit(each.item.begin, each.item.end, each.placeholder) for each in sections),
    ]
    described = [each for each in sections if each.is_described]
    for directive in dict.fromkeys(each.directive for each in described):
        own = [each for each in described if each.directive is directive]
        edits += (_around_fortran if source.is_fortran else _around_c)(source, own)
    front_end.use(source.edited(edits))
    if not front_end.write_ir(front_end.current_job, front_end.job.output):
        if not sections:
            raise Miscompiled("crash", "a section of a module's array")
        fault = "lost-stride" if sections[0].is_described else "misplaced-section"
        raise Miscompiled(fault, sections[0].item.text, *sections[0].place)


def _around_c(source: Preprocessed, sections: list[Section]) -> list[Edit]:
    """The descriptions end with their block, so the update cannot be deferred."""
    directive = sections[0].directive
    edits = list(map(wording.dropping, directive.clauses_named("nowait")))
    condition = "1"
    for clause in directive.clauses_named("if"):
        has_name = clause.modifiers and clause.modifiers[0].text.split() == ["target", "update"]
        first = (clause.items if has_name else clause.modifiers + clause.items)[0].begin
        condition = source.file.text(first, clause.end - 1)
        edits.append(Edit(first, clause.end - 1, "t__if"))
    opening = [f"{{ const int t__if = ({condition}) ? 1 : 0;", *map(_describe_in_c, sections), ""]
    edits.append(Edit(directive.begin, directive.begin, "\n".join(opening)))
    return [*edits, Edit(directive.end, directive.end, "\n}")]


def _describe_in_c(section: Section) -> str:
    text, name = section.item.text, section.placeholder
    groups = brackets_in(text, fortran=False)
    groups = groups[next(at for at, group in enumerate(groups) if group.has_section) :]
    element, steps, triples = f"({text[: groups[0].begin]})", [], []
    for number, (subscript,) in enumerate(group.subscripts for group in groups):
        first, stride = f"t__first{number}", f"t__stride{number}"
        steps.append(
            f"long {first} = ({subscript.parts[0] or 0}), {stride} = ({subscript.stride});"
        )
        array, element = element, f"{element}[{first}]"
        rest = f"((long)(sizeof {array} / sizeof {element}) - {first} + {stride} - 1) / {stride}"
        length = subscript.parts[1] or rest if subscript.is_section else "1"
        triples += ["0", length, f"{stride} * sizeof {element}"]
    element += text[groups[-1].end :]
    words = [str(STRIDED_RECORD_MARK), str(len(groups) + 1), f"&{element}", f"{name} + 4"]
    words += [*triples, "0", "1", f"sizeof {element}"]
    steps += [f"{name}[{at}] = (long)({word});" for at, word in enumerate(words)]
    return f"long {name}[{len(words)}]; if (t__if) {{ {' '.join(steps)} }}"


def _around_fortran(source: Preprocessed, sections: list[Section]) -> list[Edit]:
    directive = sections[0].directive
    statements = [f"integer(8) :: {each.placeholder}({7 + 3 * _rank(each)})" for each in sections]
    for section in sections:
        statements += _describe_in_fortran(section)
    opening = wording.before(directive, "block", *statements)
    return [opening, wording.after(source, directive.end, "end block")]


def _rank(section: Section) -> int:
    group = next(each for each in brackets_in(section.item.text, fortran=True) if each.has_section)
    return sum(subscript.is_section for subscript in group.subscripts)


def _describe_in_fortran(section: Section) -> list[str]:
    name, rank = section.placeholder, _rank(section)

    def address(moved: int) -> str:
        return f"loc(t__s({','.join('2' if at == moved else '1' for at in range(rank))}))"

    words = [f"{STRIDED_RECORD_MARK}_8", str(rank + 1), address(-1), f"loc({name}) + 32"]
    for at in reversed(range(rank)):
        words += ["0", f"size(t__s, {at + 1}, 8)", f"{address(at)} - {address(-1)}"]
    words += ["0", "1", "storage_size(t__s, 8) / 8"]
    return [
        f"associate(t__s => {section.item.text})",
        "block",
        "intrinsic :: loc, size, storage_size",
        *(f"{name}({at + 1}) = {word}" for at, word in enumerate(words)),
        "end block",
        "end associate",
    ]


def mark_placeholders(module: Module, sections: list[Section], *, fortran: bool) -> None:
    """Make each one's row a strided one, with the name that the user wrote."""
    if not all(section.is_described for section in sections):
        subscripts.restore_names(module)
    by_name = {section.placeholder: section for section in sections}
    for arrays in rows.directives(module) if sections else []:
        for row in arrays.rows() if arrays.is_update else []:
            if section := by_name.get(row.text or row.begin.base.name):
                (path, line), text = section.place, section.item.text
                fields = [path, text] if fortran else [text, path]
                row.set_name(module.string(f";{';'.join(fields)};{line};0;;"))
                row.set_bits(row.bits | rows.STRIDED | marks.STRIDE_REPAIRED)


def pass_descriptors(module: Module) -> None:
    """Flang's update of an assumed-shape array gives only its address, though it may have gaps."""
    for arrays in rows.directives(module):
        for row in arrays.rows() if arrays.is_update else []:
            is_alone = row.bits >> rows.MEMBER_SHIFT == 0 and row.base.opcode == Opcode.LOAD
            field = row.base.operand(0) if is_alone else None
            if field and field.opcode == Opcode.ELEMENT_POINTER and _is_array_address(field):
                row.base_store.set_operand(0, field.operand(0))
                row.set_bits(row.bits | marks.DESCRIBED)


def _is_array_address(field: Value) -> bool:
    is_first = all(index.integer == 0 for index in field.operands[1:])
    return is_first and field.indexed_type.is_descriptor
