"""Generating the calls from nvptx/regions.c to the program's parallel regions."""

import contextlib
from collections.abc import Iterable

from tofrom.toolchain.ir.builder import Builder
from tofrom.toolchain.ir.enumerations import Linkage, TypeKind, ValueKind
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value
from tofrom.toolchain.nvptx.reach import Reach

START, FORK = "__kmpc_target_init", "__kmpc_parallel_60"
# Arguments of the fork.
_LOCATION = 0
_IS_ALONE = 1  # in place of the thread's number
_NUMBER = 4  # in place of the binding, which a GPU ignores
BODY = 5
WRAPPER = 6
MODE = 2  # in the configuration that begins a kernel's environment
GENERIC, SPMD = 1, 2

# A `joiner` of nvptx/regions.c. It has a switch, since with a call through a pointer the driver
# cannot size the stack. It is not inlined, so that the main thread can converge with its warp.
_JOINER = """
define zeroext i1 @tofrom.join.{name}() noinline convergent {{
  %goes_on = call zeroext i1 @__tofrom_join_region(ptr @tofrom.run.{name}) convergent
  ret i1 %goes_on
}}
define internal void @tofrom.run.{name}(i32 %number, i32 %thread) alwaysinline convergent {{
  switch i32 %number, label %end [ {cases} ]
  {calls}
end:
  ret void
}}
"""


def connect(module: Module) -> None:
    """Each kernel gets only its own regions, or it would pay for the registers of them all."""
    calls = module.calls_to(FORK)
    inside = {call.operand(at) for call in calls for at in (BODY, WRAPPER)}
    reach = Reach(module)
    crowded = crowded_functions(module, reach)
    numbers = {
        call: number
        for number, call in enumerate(calls, 1)
        if call.operand(WRAPPER).kind == ValueKind.FUNCTION and call.function not in inside
    }
    homes = {call: call.function for call in numbers}
    own: dict[Value, frozenset[int]] = {}
    for kernel in reach.kernels:
        reached = reach.of([kernel], left_out=inside)
        own[kernel] = frozenset(numbers[call] for call in numbers if homes[call] in reached)
    chosen = {call: _regions_beside(number, own.values()) for call, number in numbers.items()}
    wrappers = {number: call.operand(WRAPPER) for call, number in numbers.items()}
    joiners = _define_joiners(module, [*own.values(), *chosen.values()], wrappers)
    starts = module.calls_to(START)
    for call in calls:
        call.set_operand(_IS_ALONE, module.i32(call.function not in crowded))
        call.set_operand(_LOCATION, caller_of(module, call.operand(BODY)))
        call.set_operand(_NUMBER, module.i32(numbers.get(call, 0)))
        call.set_operand(WRAPPER, joiners[chosen[call]] if call in chosen else module.null)
    parameters = [module.pointer_type] * 3
    function = module.declare("__tofrom_target_init", module.integer_type(32), parameters)
    module.add_attribute(function, "convergent")
    with contextlib.closing(Builder(module)) as builder:
        for start in starts:
            arguments = [*start.arguments, joiners[own[start.function]]]
            start.replace_with(builder.before(start).call(function, arguments))
            start.erase()


def crowded_functions(module: Module, reach: Reach) -> set[Value]:
    """Those that other threads than a team's main one may run."""
    inside = [call.operand(at) for call in module.calls_to(FORK) for at in (BODY, WRAPPER)]
    return reach.of(
        [*inside, *(each.function for each in module.calls_to(START) if mode_of(each) & SPMD)]
    )


def mode_of(start: Value) -> int:
    """Flang sets both bits where every thread is to run the code between the regions too."""
    return start.operand(0).base.initializer.element(0).element(MODE).integer or SPMD


def _regions_beside(number: int, kernels: Iterable[frozenset[int]]) -> frozenset[int]:
    """Those of the main thread's joiner: the very one of its workers, wherever that is known."""
    candidates = {regions for regions in kernels if number in regions}
    return candidates.pop() if len(candidates) == 1 else frozenset([number])


def _define_joiners(
    module: Module, wanted: list[frozenset[int]], wrappers: dict[int, Value]
) -> dict[frozenset[int], Value]:
    names = {regions: name for name, regions in enumerate(dict.fromkeys(wanted))}
    text = ["declare zeroext i1 @__tofrom_join_region(ptr) convergent"]
    text += [f"declare void @tofrom.wrapper.{n}(i16 zeroext, i32)" for n in wrappers]
    for regions, name in names.items():
        cases = " ".join(f"i32 {n}, label %case{n}" for n in sorted(regions))
        calls = "\n".join(
            f"case{n}: call void @tofrom.wrapper.{n}(i16 zeroext 0, i32 %thread)\nret void"
            for n in sorted(regions)
        )
        text.append(_JOINER.format(name=name, cases=cases, calls=calls))
    module.link_text("\n".join(text))
    for number, wrapper in wrappers.items():
        module.function(f"tofrom.wrapper.{number}").replace_with(wrapper)
    joiners = {regions: module.function(f"tofrom.join.{name}") for regions, name in names.items()}
    for joiner in joiners.values():
        joiner.set_linkage(Linkage.INTERNAL)
    return joiners


def caller_of(module: Module, body: Value, family: str = "call") -> Value:
    """A `region_caller` of nvptx/regions.c. C cannot vary the number of arguments."""
    types = ["ptr" if each.type.kind == TypeKind.POINTER else "i64" for each in body.parameters[2:]]
    name = f"tofrom.{family}." + "".join(type_[0] for type_ in types)
    if not module.function(name):
        loads = "".join(
            f"%at{n} = getelementptr i64, ptr %all, i64 {n}\n%a{n} = load {type_}, ptr %at{n}\n"
            for n, type_ in enumerate(types)
        )
        arguments = "".join(f", {type_} %a{n}" for n, type_ in enumerate(types))
        module.link_text(
            f"define void @{name}(ptr %body, ptr %thread, ptr %all) alwaysinline convergent {{\n"
            f"%zero = alloca i32\nstore i32 0, ptr %zero\n{loads}"
            f"call void %body(ptr %thread, ptr %zero{arguments}) convergent\nret void\n}}\n"
        )
        module.function(name).set_linkage(Linkage.INTERNAL)
    return module.function(name)
