"""A function's local variables: those that no mapping can reach, and the lives of the others."""

import functools
import re

from tofrom.native.layout import WRITTEN_SUFFIX
from tofrom.toolchain.instrument.markers import Markers
from tofrom.toolchain.instrument.padding import is_padded
from tofrom.toolchain.instrument.reads import PIECE_TAG
from tofrom.toolchain.ir.enumerations import Opcode, ValueKind
from tofrom.toolchain.ir.flow import Flow
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.queries import is_copy, type_passed_by_value
from tofrom.toolchain.ir.values import Value
from tofrom.toolchain.side import KERNEL_PREFIX, Side

# Locals that only the OpenMP runtime sees.
_PLUMBING = re.compile(
    r"\.(offload_|omp\.|threadid_temp\.|bound\.zero\.|dep\.arr|reloaded)"
    r"|kernel_args|structArg|red\.array|(gid|tid|zero)\.addr$|p\.(lastiter|\w+bound|stride)"
)
# Functions that neither map memory nor hand its address on.
_HARMLESS = re.compile(
    r"llvm\.(lifetime|mem|va_|objectsize|prefetch|invariant|dbg|fake)|_Fortran|__tofrom_(?!scalar)"
    r"|tofrom_acc_"
)


class Frame:
    def __init__(self, function: Value, module: Module, side: Side) -> None:
        self._function = function
        self._module = module
        self._device = side.device
        self.instructions = [(found, found.opcode) for found in function.instructions()]
        self._by_value = {
            parameter: type_
            for index, parameter in enumerate(function.parameters)
            if (type_ := type_passed_by_value(function, index))
        }
        allocas = [found for found, opcode in self.instructions if opcode == Opcode.ALLOCA]
        variables = [*self._by_value, *allocas]
        # Flang copies descriptors to locals all the time, and only to look at them.
        filled = self._piece_destinations() if side.fortran else self._copy_destinations()
        self._escaping = [
            variable
            for variable in variables
            if (variable in filled or _escapes(variable)) and not _PLUMBING.match(variable.name)
        ]
        self._private = set(variables).difference(self._escaping)

    def _copy_destinations(self) -> set[Value]:
        """A copy of mapped memory takes on its state, so it has to be checked like it."""
        return {
            call.operand(0).base
            for call, opcode in self.instructions
            if opcode == Opcode.CALL
            and is_copy(call)
            and not (source := call.operand(1).base).is_constant_global
            and (source.opcode != Opcode.ALLOCA or _escapes(source))
        }

    def _piece_destinations(self) -> set[Value]:
        """Flang copies a simple derived type component by component."""
        tag = self._module.metadata_kind(PIECE_TAG)
        return {
            store.operand(1).base
            for load, opcode in self.instructions
            if opcode == Opcode.LOAD and load.has_metadata(tag)
            for store in load.users()
            if store.opcode == Opcode.STORE
        }

    def is_private(self, address: Value) -> bool:
        """Whether an access here needs no check."""
        if address in self._private:
            return True
        base = address.base
        if base.kind == ValueKind.GLOBAL:
            name = base.name
            is_flag = name.startswith(KERNEL_PREFIX) and name.endswith(WRITTEN_SUFFIX)
            # Clang keeps the length of a task reduction's section in a thread-local variable.
            may_stray = self._device and bool(address.opcode) and is_padded(base)
            is_fixed = base.is_constant_global and not may_stray
            return is_flag or is_fixed or (self._device and base.is_thread_local)
        if self._device and base.is_call and base.callee_name.startswith("llvm.threadlocal"):
            return True
        return base in self._private or address.type != self._module.pointer_type

    def announce(self, markers: Markers) -> None:
        """Call the stack hooks around each escaping variable."""
        builder = markers.hooks.builder
        for variable in self._escaping:
            calls = [user for user in variable.users() if user.opcode == Opcode.CALL]
            starts = [call for call in calls if call.callee_name.startswith("llvm.lifetime.start")]
            ends = [call for call in calls if call.callee_name.startswith("llvm.lifetime.end")]
            if variable in self._by_value:
                builder.before(after_allocas(self.instructions[0][0]))
                size = self._module.i64(self._module.size_of(self._by_value[variable]))
            else:
                builder.before(after_allocas(variable.next))
                element = self._module.i64(self._module.size_of(variable.allocated_type))
                size = builder.multiply(builder.to_size(variable.operand(0), signed=False), element)
            if not starts:
                self._call(markers, "stack_begin", variable, size)
            for start in starts:
                builder.after(start)
                self._call(markers, "stack_begin", variable, size)
            for end in ends if starts else self._ends(variable):
                builder.before(end)
                self._call(markers, "stack_end", variable, size)

    def _call(self, markers: Markers, hook: str, variable: Value, size: Value) -> None:
        """The host must also learn each variable's extent, since a map may overflow it."""
        if self._device:
            alignment = 1 if variable in self._by_value else variable.alignment
            markers.add(hook, [variable], size, alignment)
        else:
            markers.hooks.call(hook, variable, size)

    def _ends(self, variable: Value) -> list[Value]:
        """Where a variable without lifetime markers dies."""
        if variable in self._by_value:
            return self._returns
        releases = [
            restore
            for restore in self._restores
            if variable.operand(0).integer is None and self._is_released_by(variable, restore)
        ]
        return releases or [end for end in self._returns if self._comes_first(variable, end)]

    def _is_released_by(self, variable: Value, restore: Value) -> bool:
        saved = restore.operand(0)
        if saved.opcode == Opcode.LOAD:  # unoptimised, it waits in a local
            stores = [user for user in saved.operand(0).users() if user.opcode == Opcode.STORE]
            saved = stores[0] if len(stores) == 1 else saved
        return self._comes_first(saved, variable) and self._comes_first(variable, restore)

    def _comes_first(self, first: Value, second: Value) -> bool:
        if first not in self._positions:
            return False
        if first.block == second.block:
            return self._positions[first] < self._positions[second]
        return self._flow.dominates(first.block, second.block)

    @functools.cached_property
    def _positions(self) -> dict[Value, int]:
        return {found: position for position, (found, _) in enumerate(self.instructions)}

    @functools.cached_property
    def _flow(self) -> Flow:
        return Flow(self._function)

    @functools.cached_property
    def _returns(self) -> list[Value]:
        return returns_of(self._function)

    @functools.cached_property
    def _restores(self) -> list[Value]:
        return [
            found
            for found, opcode in self.instructions
            if opcode == Opcode.CALL and found.callee_name.startswith("llvm.stackrestore")
        ]


def after_allocas(instruction: Value) -> Value:
    """The inliner keeps only a leading run of allocas static."""
    while instruction.opcode == Opcode.ALLOCA and (instruction.operand(0).integer is not None):
        instruction = instruction.next
    return instruction


def returns_of(function: Value) -> list[Value]:
    """Those before which a call may stand."""
    ends = [block.terminator for block in function.blocks()]
    return [
        end
        for end in ends
        if end.opcode in (Opcode.RETURN, Opcode.RESUME)
        and not (end.previous and end.previous.must_be_tail_call)
    ]


def _escapes(variable: Value) -> bool:
    pending = [variable]
    while pending:
        address = pending.pop()
        for user in address.users():
            opcode = user.opcode
            if opcode == Opcode.ELEMENT_POINTER:
                pending.append(user)
            elif opcode != Opcode.LOAD and not _keeps_to_itself(user, opcode, address):
                return True
    return False


def _keeps_to_itself(user: Value, opcode: int, address: Value) -> bool:
    if opcode == Opcode.STORE:
        return user.operand(0) != address
    if opcode in Opcode.CALLS:
        if _HARMLESS.match(user.callee_name):
            return True
        indices = [index for index, argument in enumerate(user.arguments) if argument == address]
        return bool(indices) and all(
            user.argument_has(index, "byval") or _only_computes(user.callee, index)
            for index in indices
        )
    return opcode == Opcode.COMPARE_INTEGERS


def _only_computes(function: Value, position: int) -> bool:
    """Whether it only loads through this parameter, and stores what it has computed.

    The store of a loaded value may be a copy, which would leave a state behind in the shadow.
    """
    if function.kind != ValueKind.FUNCTION or function.is_declaration:
        return False
    parameters = function.parameters[position : position + 1]
    return bool(parameters) and all(
        user.opcode == Opcode.LOAD
        or (
            user.opcode == Opcode.STORE
            and user.operand(0) != parameters[0]
            and user.operand(0).opcode != Opcode.LOAD
        )
        for user in parameters[0].users()
    )
