"""Sections with gaps in `target update`, which the compilers emit as contiguous.

Flang does that always, and Clang unless it sees a constant stride. The stride never reaches the IR.
So we compile the host's side again from a copy of the source, in which a variable that describes
the section stands in the place of each such list item. abi/strides.py reads that description.
"""

import os
from collections.abc import Iterator
from typing import NamedTuple

from tofrom.abi import marks
from tofrom.errors import Miscompiled
from tofrom.native.layout import STRIDED_RECORD_MARK
from tofrom.source.directives import ListItem, WrittenDirective, directives_in
from tofrom.source.files import FIXED_FORM_WIDTH, Language, SourceFile, source_file
from tofrom.source.subscripts import brackets_in, has_gaps, may_have_gaps
from tofrom.toolchain.faults import macros, rows, subscripts
from tofrom.toolchain.front_end import FrontEnd
from tofrom.toolchain.ir.enumerations import Opcode
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value

_FIXED_FORM_ROOM = 66
_DATA_CLAUSES = ("map", "to", "from", "use_device_addr", "has_device_addr")


class Section(NamedTuple):
    """`stand_in` replaces the item. It is a variable's name, unless the item is only widened.

    A name is short, so that it fits where the item stood in a fixed-form line.
    """

    file: SourceFile
    directive: WrittenDirective
    item: ListItem
    stand_in: str

    @property
    def is_described(self) -> bool:
        return "(" not in self.stand_in


def find(module: Module, front_end: FrontEnd) -> list[Section]:
    """Those that the compiler has not described itself, and those of subscripts.py."""
    is_fortran = front_end.job.is_flang
    if not is_fortran and not any(module.calls_to(name) for name in rows.UPDATES):
        return []
    updates = [arrays for arrays in rows.directives(module) if arrays.is_update]
    misplaced = [arrays for arrays, _ in subscripts.misplaced(module)] if is_fortran else []
    found: list[Section] = []
    for file in _files_of(front_end, updates, misplaced):
        for directive in directives_in(file):
            items = list(_items_with_gaps(file, directive))
            emitted = [each for each in updates if _may_be(each, file.path, directive)]
            if not any(_lacks_strides(arrays, len(items)) for arrays in emitted):
                items = []
            for item in items:
                found.append(Section(file, directive, item, f"t__{len(found):x}"))
            for clause in directive.clauses_named(*_DATA_CLAUSES) if misplaced else []:
                for item in clause.items:
                    if item not in items and (wide := subscripts.widened(item.text)) != item.text:
                        found.append(Section(file, directive, item, wide))
    return found


def _files_of(
    front_end: FrontEnd, updates: list[rows.Arrays], others: list[rows.Arrays]
) -> Iterator[SourceFile]:
    main = os.path.abspath(front_end.job.input)
    for path in dict.fromkeys(os.path.abspath(each.call.file or main) for each in updates + others):
        file = source_file(path)
        hidden = {
            arrays.line
            for arrays in updates
            if front_end.job.is_flang and path == main
            if not any(_may_be(arrays, path, each) for each in directives_in(file))
        }
        yield macros.expanded(front_end, file, hidden) if hidden else file


def refuse_unrepaired(module: Module, main_file: str) -> None:
    """Flang's names of the items show what the source did not. Clang's are read at run time."""
    for arrays, text in subscripts.misplaced(module):
        raise Miscompiled("misplaced-section", text, arrays.call.file or main_file, arrays.line)
    for arrays in rows.directives(module):
        for row in arrays.rows() if arrays.is_update else []:
            if not row.bits & rows.STRIDED and has_gaps(row.text):
                file = arrays.call.file or main_file
                raise Miscompiled("lost-stride", row.text, file, arrays.line)


def _items_with_gaps(file: SourceFile, directive: WrittenDirective) -> Iterator[ListItem]:
    clauses = directive.clauses_named("to", "from") if directive.name == "target update" else []
    for clause in clauses:
        if all(modifier.text.lower() == "present" for modifier in clause.modifiers):
            yield from (i for i in clause.items if may_have_gaps(i.text, fortran=file.is_fortran))


def _may_be(arrays: rows.Arrays, path: str, directive: WrittenDirective) -> bool:
    is_in_file = not arrays.call.file or os.path.abspath(arrays.call.file) == path
    is_on_line = not arrays.line or directive.first_line <= arrays.line <= directive.last_line
    return is_in_file and is_on_line


def _lacks_strides(arrays: rows.Arrays, count: int) -> bool:
    """A stand-in would not be given its elements' mapper."""
    listed = arrays.rows()
    described = sum(bool(row.bits & rows.STRIDED) for row in listed)
    return described < count and not any(row.mapper for row in listed)


def compile_again(front_end: FrontEnd, sections: list[Section]) -> None:
    """Write the IR anew."""
    job = front_end.job
    for number, file in enumerate(dict.fromkeys(section.file for section in sections)):
        content = _rewritten(file, [section for section in sections if section.file is file])
        folder = "sources" if job.is_flang else f"sources-{number}"
        copy = front_end.scratch_file(os.path.join(folder, os.path.basename(file.path)), content)
        if not job.is_flang:
            job = job.adding("-w", "-remap-file", f"{file.path};{copy}")
    if job.is_flang:  # which looks for an included file beside the one that includes it
        path = os.path.abspath(job.input)
        main = next((each.file for each in sections if each.file.path == path), source_file(path))
        content = _rewritten(main, [section for section in sections if section.file is main])
        copy = front_end.scratch_file(os.path.join("sources", os.path.basename(main.path)), content)
        job = front_end.reading(copy).job.adding("-I", os.path.dirname(main.path))
    if not front_end.write_ir(job, job.output):
        file, directive, item, _ = sections[0]
        fault = "lost-stride" if sections[0].is_described else "misplaced-section"
        raise Miscompiled(fault, item.text, file.path, directive.first_line)


def _rewritten(file: SourceFile, sections: list[Section]) -> bytes:
    pieces = [f'#line 1 "{file.path}"\n'] if file.is_fortran else []
    done = 0
    for directive in dict.fromkeys(section.directive for section in sections):
        own = [section for section in sections if section.directive is directive]
        begin, end = file.start_of(directive.first_line), file.start_of(directive.last_line + 1)
        edits = {(each.item.begin, each.item.end): each.stand_in for each in own}
        before, after = (_around_fortran if file.is_fortran else _around_c)(file, own, edits)
        pieces.append(file.text(done, begin))
        pieces += [f"#line {directive.first_line}\n{statement}\n" for statement in before]
        pieces.append(f"#line {directive.first_line}\n")
        for (first, last), text in sorted(edits.items()):
            pieces += [file.text(begin, first), text]
            begin = last
        pieces += [file.text(begin, end), f"\n#line {directive.last_line}\n{after}\n"]
        done = end
    pieces.append(file.text(done, len(file.content)))
    return "".join(pieces).replace("\ufeff", "").encode(errors="surrogateescape")


def _around_c(
    file: SourceFile, sections: list[Section], edits: dict[tuple[int, int], str]
) -> tuple[list[str], str]:
    """The descriptions end with their block, so the update cannot be deferred."""
    directive = sections[0].directive
    edits.update({(each.begin, each.end): "" for each in directive.clauses_named("nowait")})
    condition = "1"
    for clause in directive.clauses_named("if"):
        has_name = clause.modifiers and clause.modifiers[0].text.split() == ["target", "update"]
        first = (clause.items if has_name else clause.modifiers + clause.items)[0].begin
        condition = file.text(first, clause.end - 1)
        edits[first, clause.end - 1] = "t__if"
    statements = [f"{{ const int t__if = ({condition}) ? 1 : 0;"]
    return statements + [_describe_in_c(section) for section in sections], "}"


def _describe_in_c(section: Section) -> str:
    text, name = section.item.text, section.stand_in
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


def _around_fortran(
    file: SourceFile, sections: list[Section], edits: dict[tuple[int, int], str]
) -> tuple[list[str], str]:
    if file.language is Language.FIXED_FORM:
        _keep_within_columns(file, sections, edits)
    sections = [section for section in sections if section.is_described]
    if not sections:
        return [], ""
    statements = ["block"]
    for section in sections:
        statements.append(f"integer(8) :: {section.stand_in}({7 + 3 * _rank(section)})")
    for section in sections:
        statements += _describe_in_fortran(section)
    if file.language is Language.FIXED_FORM:
        statements = list(map(_in_fixed_form, statements))
    return statements, "      end block"


def _keep_within_columns(
    file: SourceFile, sections: list[Section], edits: dict[tuple[int, int], str]
) -> None:
    """An edit must not push text past the last column, nor pull in what stands there."""
    for each in sections:
        if not each.is_described:
            edits[each.item.begin, each.item.end] = f"\n!$omp&{each.stand_in}\n!$omp&"
    directive = sections[0].directive
    for line in range(directive.first_line, directive.last_line + 1):
        begin, end = (file.start_of(line) + at for at in (FIXED_FORM_WIDTH, len(file.line(line))))
        if begin < end and not any(first <= begin < last for first, last in edits):
            edits[begin, end] = ""


def _rank(section: Section) -> int:
    group = next(each for each in brackets_in(section.item.text, fortran=True) if each.has_section)
    return sum(subscript.is_section for subscript in group.subscripts)


def _describe_in_fortran(section: Section) -> list[str]:
    name, rank = section.stand_in, _rank(section)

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


def _in_fixed_form(statement: str) -> str:
    starts = range(0, len(statement), _FIXED_FORM_ROOM)
    return "      " + "\n     &".join(statement[at : at + _FIXED_FORM_ROOM] for at in starts)


def mark_stand_ins(module: Module, sections: list[Section]) -> None:
    """Make each one's row a strided one, with the name that the user wrote."""
    if not all(section.is_described for section in sections):
        subscripts.restore_names(module)
    by_name = {section.stand_in: section for section in sections}
    for arrays in rows.directives(module) if sections else []:
        for row in arrays.rows() if arrays.is_update else []:
            if section := by_name.get(row.text or row.begin.base.name):
                file, text = section.file, section.item.text
                fields = [file.path, text] if file.is_fortran else [text, file.path]
                row.set_name(
                    module.string(f";{';'.join(fields)};{section.directive.first_line};0;;")
                )
                row.set_bits(row.bits | rows.STRIDED)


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
