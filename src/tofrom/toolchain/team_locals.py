"""Globals that belong to a team: `groupprivate`, or allocated with `omp_pteam_mem_alloc`.

Each gets a mark, which holds its size and tells the host that it cannot be mapped. On the emulated
device, every function that uses one first asks the runtime for its team's copy.
"""

import contextlib
import re
from collections.abc import Iterator

from tofrom.errors import UnsupportedError
from tofrom.native.layout import TEAM_LOCAL_SUFFIX
from tofrom.toolchain.front_end import FrontEnd
from tofrom.toolchain.ir.builder import Builder
from tofrom.toolchain.ir.enumerations import Linkage, Opcode, ValueKind
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value
from tofrom.toolchain.team_declarations import team_declarations
from tofrom.toolchain.variables import describe_global

_COMPILER_MADE = re.compile(
    r"\.|llvm\.|__omp_|__openmp_|(__)?tofrom|_gomp_|_Z(T|GV|GR)|.*\$ref$|.*_decl_tgt_ref_ptr$"
)
_OF_LIBRARIES = re.compile(r"std(in|out|err)$|_ZN?St|__")

# A variable of another file has a mark only if that file says that it belongs to a team.
_COPY_IF_MARKED = """
declare ptr @__tofrom_team_copy(ptr) nounwind willreturn memory(none)
define ptr @tofrom.team_copy(ptr %mark, ptr %variable) alwaysinline {
entry:
  %is_marked = icmp ne ptr %mark, null
  br i1 %is_marked, label %ask, label %done
ask:
  %copy = call ptr @__tofrom_team_copy(ptr %mark)
  br label %done
done:
  %address = phi ptr [%variable, %entry], [%copy, %ask]
  ret ptr %address
}
"""


def is_users(variable: Value) -> bool:
    """A global that the host may know by name."""
    return (
        not variable.is_declaration
        and variable.linkage != Linkage.PRIVATE
        and not _COMPILER_MADE.match(variable.name)
    )


def mark(module: Module, variable: Value, linkage: int = Linkage.WEAK_ODR) -> Value:
    """That is struct tofrom_team_global in native/instrumentation.h."""
    fields = [module.i64(module.size_of(variable.value_type)), module.i64(variable.alignment)]
    fields.append(describe_global(module, variable))
    return module.add_global(variable.name + TEAM_LOCAL_SUFFIX, module.struct(fields), linkage)


def find(module: Module, front_end: FrontEnd) -> list[Value]:
    """Code for a CPU keeps no trace of the directives, so the source has to tell."""
    variables = [
        each for each in module.globals() if is_users(each) and not each.is_constant_global
    ]
    declarations = team_declarations(front_end) if variables else []
    return [
        variable
        for variable in variables
        if any(each.declares(variable.name, *module.debug_place(variable)) for each in declarations)
    ]


def give_to_teams(module: Module, variables: list[Value]) -> None:
    """For the emulated device."""
    marks = {}
    for variable in variables:
        _refuse_in_constants(module, variable)
        is_static = variable.linkage == Linkage.INTERNAL
        marks[variable] = mark(
            module, variable, Linkage.INTERNAL if is_static else Linkage.WEAK_ODR
        )
    for variable in [each for each in module.globals() if _may_be_marked_elsewhere(each)]:
        marks[variable] = module.declare_weakly(variable.name + TEAM_LOCAL_SUFFIX)
    if not marks:
        return
    module.link_text(_COPY_IF_MARKED)
    module.function("tofrom.team_copy").set_linkage(Linkage.INTERNAL)
    with contextlib.closing(Builder(module)) as builder:
        for variable, its_mark in marks.items():
            _use_copies(builder, variable, its_mark)


def _may_be_marked_elsewhere(variable: Value) -> bool:
    if not variable.is_declaration or variable.is_constant_global or variable.is_thread_local:
        return False
    return not _COMPILER_MADE.match(variable.name) and not _OF_LIBRARIES.match(variable.name)


def _users_of(value: Value) -> Iterator[Value]:
    """The instructions and globals that mention it, through any constants."""
    for user in value.users():
        if user.opcode or user.kind == ValueKind.GLOBAL:
            yield user
        else:
            yield from _users_of(user)


def _refuse_in_constants(module: Module, variable: Value) -> None:
    for user in _users_of(variable):
        if not user.opcode and not _COMPILER_MADE.match(user.name):
            raise UnsupportedError(
                f"each team has its own {module.debug_place(variable)[0] or variable.name}, so its "
                "address cannot be in an initial value, on a GPU either; assign it in the kernel"
            )


def _use_copies(builder: Builder, variable: Value, its_mark: Value) -> None:
    by_function: dict[Value, list[Value]] = {}
    for user in dict.fromkeys(filter(lambda each: each.opcode, _users_of(variable))):
        by_function.setdefault(user.function, []).append(user)
    for function, instructions in by_function.items():
        entry = function.blocks()[0].instructions()
        builder.before(next(each for each in entry if each.opcode != Opcode.ALLOCA))
        copy = builder.call(builder.module.function("tofrom.team_copy"), [its_mark, variable])
        for instruction in instructions:
            for index, operand in enumerate(instruction.operands):
                instruction.set_operand(index, _with_copy(builder, operand, variable, copy))


def _with_copy(builder: Builder, value: Value, variable: Value, copy: Value) -> Value:
    """A constant expression of the variable's address becomes instructions."""
    if value.kind != ValueKind.CONSTANT_EXPRESSION:
        return copy if value == variable else value
    operands = [_with_copy(builder, each, variable, copy) for each in value.operands]
    if operands == value.operands:
        return value
    opcode = value.constant_opcode
    if opcode == Opcode.ELEMENT_POINTER:
        return builder.element_pointer(value.indexed_type, operands[0], operands[1:])
    if len(operands) == 1:
        return builder.cast(opcode, operands[0], value.type)
    return builder.binary(opcode, *operands)
