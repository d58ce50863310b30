"""Marking the kernels whose every read passes a hook.

The checker can do without some reads, such as that of a struct passed by value. The profiler calls
data unread only where none can have gone unseen.
"""

import re

from tofrom.native.layout import TRACED_SUFFIX
from tofrom.toolchain.instrument.markers import Markers
from tofrom.toolchain.instrument.own_variables import TAKE_LOCAL
from tofrom.toolchain.instrument.stack import Frame
from tofrom.toolchain.ir.enumerations import Linkage, Opcode, TypeKind, ValueKind
from tofrom.toolchain.ir.queries import is_copy, type_passed_by_value
from tofrom.toolchain.ir.values import Type, Value
from tofrom.toolchain.side import KERNEL_PREFIX, Side

# Functions elsewhere that read no data of the program's, or none without a hook.
_TRANSPARENT = re.compile(
    r"llvm\.(?!masked|x86|vp\.)|__kmpc_(?!atomic)|omp_|(__)?tofrom[._]|__assert_fail$"
    r"|_FortranA(Stop|ReportFatal)|(malloc|free|memset|memcpy|memmove|printf)$"
)
_MATHS = re.compile(
    r"(a?(sin|cos|tan)h?|atan2|exp(2|m1)?|log(2|10|1p)?|pow|sqrt|cbrt|hypot|fmod|erfc?|[lt]gamma"
    r"|l?l?round|abs|labs)[fl]?$|__(mul|div)[sd]c3$"
)


class Tracer:
    def __init__(self, markers: Markers, side: Side) -> None:
        self._markers = markers
        self._module = markers.hooks.module
        self._fortran = side.fortran
        self._callees: dict[Value, set[Value]] = {}  # of the functions that hide no read

    def examine(self, function: Value, frame: Frame) -> None:
        """The function's accesses have their markers."""
        callees: set[Value] = set()
        for instruction, opcode in frame.instructions:
            if opcode == Opcode.LOAD and self._hides_load(instruction, frame):
                return
            if opcode in Opcode.CALLS:
                if self._hides_in_call(instruction, frame):
                    return
                callees.update(filter(_is_definition, instruction.operands))
        self._callees[function] = callees

    def mark_kernels(self) -> None:
        """Export `<kernel>_traced` for each kernel that reaches only such functions."""
        for function in self._callees:
            is_kernel = function.name.startswith(KERNEL_PREFIX)
            if is_kernel and function.linkage != Linkage.INTERNAL and self._is_traced(function):
                name = function.name + TRACED_SUFFIX
                self._module.add_global(name, self._module.i32(1), Linkage.WEAK_ODR)

    def _is_traced(self, kernel: Value) -> bool:
        reached, waiting = {kernel}, [kernel]
        while waiting:
            callees = self._callees.get(waiting.pop())
            if callees is None:
                return False
            waiting += callees - reached
            reached |= callees
        return True

    def _hides_load(self, load: Value, frame: Frame) -> bool:
        address = load.operand(0)
        if frame.is_private(address) or not any(load.users()) or self._is_hooked(load):
            return False
        return not (
            load.name.startswith("loadgep_")
            or address.base.opcode == Opcode.ALLOCA
            or (address.base.is_call and address.base.callee_name == TAKE_LOCAL)
            or self._is_descriptor(load.type)
            or self._is_in_descriptor(address)
        )

    def _is_hooked(self, load: Value) -> bool:
        address, before = load.operand(0), load.previous
        after = [user.next for user in load.users() if user.opcode == Opcode.STORE]
        return any(
            call and self._markers.of(call) and address in call.arguments
            for call in (before, *after)
        )

    def _hides_in_call(self, call: Value, frame: Frame) -> bool:
        callee, name = call.callee, call.callee_name
        if is_copy(call):
            destination, source = call.arguments[:2]
            if not frame.is_private(destination) or frame.is_private(source):
                return False
            if self._is_in_descriptor(source):
                return False
            local = destination.base
            return not (local.opcode == Opcode.ALLOCA and self._is_descriptor(local.allocated_type))
        if callee.kind != ValueKind.FUNCTION:
            return True
        if callee.is_declaration:
            return not (_TRANSPARENT.match(name) or _MATHS.match(name))
        return any(
            type_passed_by_value(callee, index) and not frame.is_private(argument)
            for index, argument in enumerate(call.arguments[: len(callee.parameters)])
        )

    def _is_descriptor(self, type_: Type) -> bool:
        if not self._fortran or type_.kind != TypeKind.STRUCT:
            return False
        integer = self._module.integer_type
        start = [self._module.pointer_type, integer(64), integer(32), integer(8)]
        return type_.fields[: len(start)] == start

    def _is_in_descriptor(self, address: Value) -> bool:
        """SROA turns the copy of a descriptor into loads, the first of them of its pointer."""
        return self._fortran and any(
            user.opcode == Opcode.LOAD and user.type == self._module.pointer_type
            for user in address.base.users()
        )


def _is_definition(value: Value) -> bool:
    return value.kind == ValueKind.FUNCTION and not value.is_declaration
