"""`routine`, and `declare` with the statements that allocate what it names."""

from collections.abc import Iterator

from tree_sitter import Node

from tofrom.abi import openacc as abi
from tofrom.abi.openacc import Operand
from tofrom.source.statements import PROCEDURES, name_of_procedure
from tofrom.source.syntax import descendants, operands, text_of, tree_of
from tofrom.toolchain.openacc.calls import Argument, CCalls, root_of
from tofrom.toolchain.openacc.constructs import Construct, procedure_of
from tofrom.toolchain.openacc.symbols import DECLARED_PREFIX, Symbol, is_pointer_in_c
from tofrom.toolchain.openacc.unit import Unit

_LASTING = ("create", "copyin", "device_resident", "link", "deviceptr")
_SPECIFICATIONS = (
    *("variable_declaration", "variable_modification", "interface", "derived_type_definition"),
    *("enum", "use_statement", "implicit_statement", "import_statement", "parameter_statement"),
    *("common_statement", "equivalence_statement", "namelist_statement", "data_statement"),
    *("private_statement", "public_statement", "cray_pointer_declaration"),
)
_ALLOCATING = ("allocate_statement", "deallocate_statement")


def routines_of(unit: Unit, construct: Construct) -> list[Node]:
    """The definitions in this file that a `routine` directive is for, or its C prototype."""
    code, holder = unit.text.code, construct.holder
    if names := construct.items(""):
        wanted = names[0].strip('"').rpartition("::")[2].lower()
        found = (each for each in descendants(tree_of(code)) if each.type in PROCEDURES)
        found = (
            each for each in found if each.is_named and name_of_procedure(code, each) == wanted
        )
        return [each for each in found if each.parent and each.parent.type != "interface"]
    if unit.is_fortran:
        if holder.type not in PROCEDURES:
            problem = "`routine` must be inside its procedure, or name it"
            raise unit.text.mistake(construct.begin, problem)
        return [holder] if holder.parent and holder.parent.type != "interface" else []
    later = [each for each in operands(holder) if each.start_byte > construct.begin]
    if not later:
        raise unit.text.mistake(construct.begin, "a function must follow `routine`")
    definitions = (each for each in descendants(later[0]) if each.type == "function_definition")
    return [next(definitions, later[0])]


def lower_routines(unit: Unit) -> None:
    text, routines = unit.text, [each for each in unit.constructs if each.name == "routine"]
    for routine in routines:
        unit.replace(routine)
    for node in dict.fromkeys(node for each in routines for node in routines_of(unit, each)):
        while node.parent is not None and node.parent.type == "template_declaration":
            node = node.parent
        if unit.is_fortran:
            unit.edits.append(text.after(_end_of_specifications(node), text.omp("declare target")))
        elif node.parent and node.parent.type in ("translation_unit", "declaration_list"):
            # Clang builds any other function for the device once a kernel calls it.
            begin = node.start_byte
            unit.edits.append(text.replaced(begin, begin, text.omp("declare target")))
            unit.edits.append(text.after(node.end_byte, text.omp("end declare target")))


def _end_of_specifications(scope: Node) -> int:
    parts = operands(scope)
    return [parts[0], *(each for each in parts if each.type in _SPECIFICATIONS)][-1].end_byte


def lower_declare(unit: Unit, construct: Construct) -> None:
    text, procedure = unit.text, procedure_of(construct.holder)
    if procedure is None:
        return _declare_globals(unit, construct)
    arguments = unit.arguments_of(construct)
    if isinstance(unit.calls, CCalls):
        region = unit.calls.until_end_of_block("declare", construct.begin, arguments)
        return unit.replace(construct, region)
    saved = [each for each in arguments if "save" in each.root.attributes]
    arguments = [each for each in arguments if each not in saved and not _follows_allocation(each)]
    lines = [text.omp(f"declare target({root_of(each.expression)})") for each in saved]
    unit.replace(construct)
    start = _end_of_specifications(construct.holder)
    unit.edits.append(text.after(start, *lines))
    # All that is declarative must come first, so this stands at the start of the next line.
    start = text.file.start_of(text.file.line_at(unit.edits[-1].begin) + 1)
    opening = unit.calls.opening("declare", construct.begin, arguments)
    unit.edits.append(text.replaced(start, start, *opening))
    return None


def _follows_allocation(argument: Argument) -> bool:
    is_allocated = argument.root.attributes & {"allocatable", "pointer"}
    return argument.operand.clause == "create" and argument.root.is_local and bool(is_allocated)


def _declare_globals(unit: Unit, construct: Construct) -> None:
    text, lines = unit.text, []
    for clause in construct.directive.clauses:
        if clause.name not in _LASTING:
            problem = f"`declare {clause.name}` is allowed only inside a procedure"
            raise text.mistake(construct.begin, problem)
        directive = "declare target link" if clause.name == "link" else "declare target"
        for item in () if clause.name == "deviceptr" else (each.text for each in clause.items):
            if not unit.is_fortran and item != root_of(item):
                item = root_of(item)
                is_pointer = is_pointer_in_c(item, is_cxx=unit.is_cxx)
                problem = f"{item} is a pointer, so a global declare can hold none of its elements"
                lines.append(f'_Static_assert(!{is_pointer}, "{problem}");')
            if not unit.is_fortran or item.startswith("/"):
                lines.append(text.omp(f"{directive}({item})"))
            elif not unit.listed_symbol(item, construct).is_constant:
                name = root_of(item)
                lines.append(f"integer, parameter, private :: {DECLARED_PREFIX}{name} = 0")
                lines.append(text.omp(f"{directive}({name})"))
    if unit.is_fortran:
        unit.replace(construct)
        unit.edits.append(text.after(_end_of_specifications(construct.holder), *lines))
    else:
        unit.replace(construct, *lines)


def ending_of(unit: Unit, construct: Construct) -> list[str]:
    """What Fortran must do when it leaves a region, or the procedure of a `declare`."""
    lines = []
    for each in unit.arguments_of(construct) if construct.name == "declare" else ():
        if _follows_allocation(each):
            lines += _change(unit, construct.begin, each.expression, each.root, is_created=False)
    return lines + unit.calls.closing(construct.begin)


def _change(unit: Unit, offset: int, name: str, symbol: Symbol, *, is_created: bool) -> list[str]:
    data = Argument(Operand("create" if is_created else "delete", abi.DATA, name), name, symbol)
    if is_created:
        return unit.calls.standalone("declare allocate", offset, [data])
    return unit.calls.standalone("exit data", offset, [data, Argument(Operand("finalize", "", ""))])


def allocations_in(unit: Unit) -> list[Node]:
    return [each for each in descendants(tree_of(unit.text.code)) if each.type in _ALLOCATING]


def follow_allocations(unit: Unit) -> None:
    """A Fortran variable under `declare create` is allocated on the device too."""
    for statement in allocations_in(unit):
        is_created = statement.type == "allocate_statement"
        lines = [
            line
            for name, symbol in _declared_in(unit, statement)
            for line in _change(unit, statement.start_byte, name, symbol, is_created=is_created)
        ]
        if lines:
            unit.edits += unit.text.around(statement, *(([], lines) if is_created else (lines, [])))


def _declared_in(unit: Unit, statement: Node) -> Iterator[tuple[str, Symbol]]:
    own = {
        unit.key(each.expression)
        for construct in unit.constructs
        if construct.name == "declare" and procedure_of(construct.holder) == procedure_of(statement)
        for each in unit.arguments_of(construct)
        if _follows_allocation(each)
    }
    for node in operands(statement):
        node = operands(node)[0] if node.type == "sized_allocation" else node
        name = text_of(unit.text.code, node).lower()
        symbol = unit.symbol_in(name, statement) if node.type == "identifier" else None
        if symbol and ("declared" in symbol.attributes or name in own):
            yield name, symbol
