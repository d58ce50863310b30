"""Globals that belong to a team: `groupprivate`, or allocated with `omp_pteam_mem_alloc`.

Each gets a mark, which holds its size and tells the host that it cannot be mapped. On the emulated
device, every function that uses one first asks the runtime for its team's copy.
"""

import contextlib
import re
from functools import partial

from tofrom.errors import UnsupportedError
from tofrom.native.layout import TEAM_LOCAL_SUFFIX
from tofrom.toolchain.front_end import FrontEnd
from tofrom.toolchain.ir.builder import Builder
from tofrom.toolchain.ir.enumerations import Linkage
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.redirection import redirect, users_of
from tofrom.toolchain.ir.values import Value
from tofrom.toolchain.side import Repair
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


def find(module: Module, front_end: FrontEnd, repairs: list[Repair]) -> list[Value]:
    """Code for a CPU keeps no trace of the directives, so the source has to tell."""
    variables = [
        each for each in module.globals() if is_users(each) and not each.is_constant_global
    ]
    declarations = team_declarations(front_end.source) if variables else []
    ignored = (each for each in declarations if each.directive == "groupprivate")
    repairs += [Repair("ignored-groupprivate", each.name, *each.place) for each in ignored]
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
            find_copy = partial(
                builder.call, module.function("tofrom.team_copy"), [its_mark, variable]
            )
            redirect(builder, variable, find_copy)


def _may_be_marked_elsewhere(variable: Value) -> bool:
    if not variable.is_declaration or variable.is_constant_global or variable.is_thread_local:
        return False
    return not _COMPILER_MADE.match(variable.name) and not _OF_LIBRARIES.match(variable.name)


def _refuse_in_constants(module: Module, variable: Value) -> None:
    for user in users_of(variable):
        if not user.opcode and not _COMPILER_MADE.match(user.name):
            raise UnsupportedError(
                f"each team has its own {module.debug_place(variable)[0] or variable.name}, so its "
                "address cannot be in an initial value, on a GPU either; assign it in the kernel"
            )
