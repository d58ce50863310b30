"""Generating the calls from nvptx/regions.c to the program's parallel regions."""

import contextlib

from tofrom.toolchain.ir.builder import Builder
from tofrom.toolchain.ir.enumerations import Linkage, Opcode, TypeKind, ValueKind
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value

# Arguments of __kmpc_parallel_60.
_LOCATION = 0
_BODY = 5
_WRAPPER = 6


def connect(module: Module) -> None:
    calls = module.calls_to("__kmpc_parallel_60")
    bodies = {call.operand(_BODY) for call in calls}
    wrappers: list[Value] = []
    with contextlib.closing(Builder(module)) as builder:
        for call in calls:
            call.set_operand(_LOCATION, _region_caller(module, call.operand(_BODY)))
            number, wrapper = 0, call.operand(_WRAPPER)
            if wrapper.kind == ValueKind.FUNCTION and call.function not in bodies:  # not nested
                wrappers.append(wrapper)
                number = len(wrappers)
            token = builder.cast(Opcode.INTEGER_TO_POINTER, module.i64(number), module.pointer_type)
            call.set_operand(_WRAPPER, token)
    _define_run_wrapper(module, wrappers)


def _define_run_wrapper(module: Module, wrappers: list[Value]) -> None:
    """A switch, since with a call through a pointer the driver cannot size the stack."""
    numbers = range(1, len(wrappers) + 1)
    module.link_text(
        "".join(f"declare void @tofrom.wrapper.{n}(i16 zeroext, i32)\n" for n in numbers)
        + "define void @__tofrom_run_wrapper(i64 %number, i32 %thread) convergent {\n"
        + "switch i64 %number, label %end [\n"
        + "".join(f"i64 {n}, label %case{n}\n" for n in numbers)
        + "]\n"
        + "".join(
            f"case{n}: call void @tofrom.wrapper.{n}(i16 zeroext 0, i32 %thread)\nret void\n"
            for n in numbers
        )
        + "end: ret void\n}\n"
    )
    for number, wrapper in zip(numbers, wrappers, strict=True):
        module.function(f"tofrom.wrapper.{number}").replace_with(wrapper)


def _region_caller(module: Module, body: Value) -> Value:
    """A `region_caller` of nvptx/regions.c. C cannot vary the number of arguments."""
    types = ["ptr" if each.type.kind == TypeKind.POINTER else "i64" for each in body.parameters[2:]]
    name = "tofrom.call." + "".join(type_[0] for type_ in types)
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
