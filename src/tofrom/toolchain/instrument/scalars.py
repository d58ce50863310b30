"""Scalars that a kernel gets by value and then writes, so that the write is lost."""

import contextlib
import re

from tofrom.native.layout import SHARED_SUFFIX, WRITTEN_FLAGS, WRITTEN_SUFFIX
from tofrom.toolchain.instrument.hooks import Hooks
from tofrom.toolchain.instrument.launches import BASES, MAP_TYPES, Launch, element_stores, launches
from tofrom.toolchain.instrument.markers import Markers
from tofrom.toolchain.ir.builder import Builder
from tofrom.toolchain.ir.enumerations import Linkage, Opcode, ValueKind
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value
from tofrom.toolchain.side import KERNEL_PREFIX, WrittenScalars

_KERNEL = re.compile(rf"{KERNEL_PREFIX}.*_l(\d+)(_\d+)?$")
_FORKS = ("__kmpc_fork_call", "__kmpc_fork_teams")
_SHARED_WRITE = "tofrom.shared_write"
_PARAMETER = 0x20
_IMPLICIT_BY_VALUE = 0x300

_AFTER_LAUNCH = """
declare void @__tofrom_scalar_passed(ptr, i64, i32) nounwind nomerge
define void @tofrom.passed(i32 %failed, ptr %address, i64 %size, i32 %number) alwaysinline {
  %launched = icmp eq i32 %failed, 0
  br i1 %launched, label %tell, label %done
tell:
  notail call void @__tofrom_scalar_passed(ptr %address, i64 %size, i32 %number)
  br label %done
done:
  ret void
}
"""


def flag_writes(module: Module) -> WrittenScalars:
    """On the device: set byte N of `<kernel>_written` wherever a kernel writes parameter N."""
    written = {}
    for kernel in module.definitions():
        if kernel.linkage == Linkage.INTERNAL or not (match := _KERNEL.match(kernel.name)):
            continue
        writes: dict[int, list[Value]] = {}
        shared: dict[int, list[Value]] = {}
        for number, value in _parameters(kernel):
            if number < WRITTEN_FLAGS:
                scalar = _Scalar(value, int(match[1]))
                writes.setdefault(number, []).extend(scalar.writes)
                shared.setdefault(number, []).extend(scalar.writes_to_copies)
        _stand_in_for_shared(module, kernel, shared)
        if numbers := {number for number, stores in writes.items() if _is_result(stores)}:
            written[kernel.name] = numbers
            _set_flags(module, kernel, {number: writes[number] for number in sorted(numbers)})
    return written


def _parameters(kernel: Value) -> list[tuple[int, Value]]:
    parameters = kernel.parameters
    if [parameter.name for parameter in parameters] != ["__context"]:
        return list(enumerate(parameters[1:]))  # the first is the launch environment
    # From release 23 a kernel gets an array, whose elements point at the values.
    (context,) = parameters
    saves = [user.operand(1) for user in context.users() if user.opcode == Opcode.STORE]
    return [
        (number, value)
        for save in saves
        for array in _loads(save)
        for element in array.users()
        if element.opcode == Opcode.ELEMENT_POINTER
        and (number := element.operand(1).integer) is not None
        for slot in _loads(element)
        for value in _loads(slot)
    ]


def _loads(address: Value) -> list[Value]:
    return [user for user in address.users() if user.opcode == Opcode.LOAD]


def _set_flags(module: Module, kernel: Value, writes: dict[int, list[Value]]) -> None:
    byte = module.integer_type(8)
    flags = module.add_global(
        kernel.name + WRITTEN_SUFFIX, byte.zeros(WRITTEN_FLAGS), Linkage.WEAK_ODR
    )
    with contextlib.closing(Builder(module)) as builder:
        for number, stores in writes.items():
            for store in stores:
                flag = builder.before(store).element_pointer(byte, flags, [module.i64(number)])
                builder.store(byte.constant(1), flag)


def _stand_in_for_shared(module: Module, kernel: Value, writes: dict[int, list[Value]]) -> None:
    """The threads of a combined construct share its scalars, but Clang gives each a copy.

    So that the race is seen all the same, each write also counts as one to a word of
    `<kernel>_shared`.
    """
    if not any(writes.values()):
        return
    words = module.add_global(
        kernel.name + SHARED_SUFFIX, module.size_type.zeros(WRITTEN_FLAGS), Linkage.WEAK_ODR
    )
    function = module.declare(_SHARED_WRITE, module.void_type, [module.pointer_type])
    with contextlib.closing(Builder(module)) as builder:
        for number, stores in writes.items():
            for store in stores:
                word = builder.before(store).element_pointer(
                    module.size_type, words, [module.i64(number)]
                )
                builder.call(function, [word])


def mark_shared(markers: Markers) -> None:
    module = markers.hooks.module
    for call in module.calls_to(_SHARED_WRITE):
        markers.hooks.builder.before(call)
        markers.add("store", call.arguments, module.i64(8), 8)
        call.erase()


def _is_result(writes: list[Value]) -> bool:
    return bool(writes) and not any(map(_steps_loop, writes))


def _steps_loop(write: Value) -> bool:
    if write.block.value.name.startswith(("for.inc", ".omp.final")):  # Clang
        return True
    value = write.operand(0)  # Flang keeps the counter of a `do` loop in a register
    return value.opcode == Opcode.PHI and _is_counter(value)


def _is_counter(phi: Value) -> bool:
    steps = [value for value in phi.incoming.values() if value.opcode == Opcode.ADD]
    return any(step.operand(0) == phi or _reloads(step.operand(0), phi) for step in steps)


def _reloads(load: Value, stored: Value) -> bool:
    return load.opcode == Opcode.LOAD and any(
        user.opcode == Opcode.STORE and user.operand(1) == load.operand(0)
        for user in stored.users()
    )


class _Scalar:
    """Follows one kernel parameter through the functions outlined from the kernel."""

    def __init__(self, parameter: Value, directive_line: int) -> None:
        self.writes: list[Value] = []
        self.writes_to_copies: list[Value] = []  # that a team or a thread has of its own
        self._forks = 0
        self._directive_line = directive_line
        self._seen: set[Value] = set()
        self._follow_value(parameter, is_parameter=True)

    def _follow_value(self, value: Value, *, is_parameter: bool) -> None:
        for user in value.users():
            if user.opcode in Opcode.CASTS:
                self._follow_value(user, is_parameter=is_parameter)
            elif user.opcode == Opcode.STORE and (place := user.operand(1)).opcode == Opcode.ALLOCA:
                if is_parameter or ".casted" in place.name:
                    self._follow_address(place, initializer=user)
            elif user.opcode in Opcode.CALLS and self._is_part_of_directive(user):
                self._forks += user.callee_name in _FORKS
                for parameter in _receivers(user, value):
                    self._follow_value(parameter, is_parameter=True)
                self._forks -= user.callee_name in _FORKS

    def _is_part_of_directive(self, call: Value) -> bool:
        """A nested directive gets a copy only where the user asked for one with `firstprivate`."""
        return call.callee_name not in _FORKS or call.line == self._directive_line

    def _follow_address(self, address: Value, initializer: Value | None = None) -> None:
        if address in self._seen:
            return
        self._seen.add(address)
        for user in address.users():
            opcode = user.opcode
            if opcode == Opcode.LOAD:
                self._follow_value(user, is_parameter=False)
            elif opcode in Opcode.CALLS:
                for parameter in _receivers(user, address):
                    self._follow_address(parameter)
            elif opcode == Opcode.STORE and user.operand(0) == address:
                for load in _loads_of_saved_address(user.operand(1), address):
                    self._follow_address(load)
            elif (opcode == Opcode.STORE and user != initializer) or opcode in Opcode.ATOMICS:
                self.writes.append(user)
                is_plain = opcode == Opcode.STORE and not user.is_atomic_or_volatile
                if self._forks and is_plain and not user.block.value.name.startswith(".omp."):
                    self.writes_to_copies.append(user)


def _receivers(call: Value, value: Value) -> list[Value]:
    """The parameters of an outlined function that this argument becomes."""
    function, arguments, skipped = call.callee, call.arguments, 0
    if call.callee_name in _FORKS:  # (location, count, function, ...) calls function(id, id, ...)
        function, arguments, skipped = arguments[2], arguments[3:], 2
    if not _is_outlined(function):
        return []
    pairs = zip(arguments, function.parameters[skipped:], strict=False)
    return [parameter for argument, parameter in pairs if argument == value]


def _is_outlined(function: Value) -> bool:
    return function.kind == ValueKind.FUNCTION and function.name.startswith(KERNEL_PREFIX)


def _loads_of_saved_address(place: Value, address: Value) -> list[Value]:
    """Clang saves a parameter in `x.addr`; Flang hands a struct of addresses to each region."""
    places = []
    if place.opcode == Opcode.ALLOCA and address.kind == ValueKind.ARGUMENT:
        places = [place]
    elif place.opcode == Opcode.ELEMENT_POINTER and place.base.name.startswith("structArg"):
        places = [
            field
            for region in _regions_given(place.base)
            for field in region.parameters[-1].users()
            if field.opcode == Opcode.ELEMENT_POINTER and field.operands[1:] == place.operands[1:]
        ]
    return [load for place in places for load in _loads(place)]


def _regions_given(struct: Value) -> list[Value]:
    stores = [user for user in struct.users() if user.opcode == Opcode.STORE]
    carriers = [struct, *(store.operand(1).base for store in stores)]  # an array, for `parallel`
    calls = [
        user for carrier in carriers for user in carrier.users() if user.opcode in Opcode.CALLS
    ]
    return [operand for call in calls for operand in call.operands if _is_outlined(operand)]


def announce_passed(hooks: Hooks, written: WrittenScalars) -> None:
    """On the host. Passing a variable's address also keeps it in memory, where it is checked."""
    module = hooks.module
    for launch in launches(module):
        for number, load in _implicit_scalars(launch, written.get(launch.kernel, set())):
            if not module.function("tofrom.passed"):
                module.link_text(_AFTER_LAUNCH)
                module.function("tofrom.passed").set_linkage(Linkage.INTERNAL)
            size = module.i64(module.bytes_accessed(load.type))
            arguments = [launch.call, load.operand(0), size, module.i32(number)]
            hooks.builder.after(launch.call).call(module.function("tofrom.passed"), arguments)


def _implicit_scalars(launch: Launch, numbers: set[int]) -> list[tuple[int, Value]]:
    """The loads that captured these parameters. A `nowait` launch has none: its task holds them."""
    if not numbers or not {BASES, MAP_TYPES} <= launch.fields.keys():
        return []
    types = launch.fields[MAP_TYPES].operand(0).base
    if not types.is_constant_global:
        return []
    found, number = [], 0
    for index, store in sorted(element_stores(launch.fields[BASES].operand(0).base).items()):
        bits = types.initializer.element(index).integer or 0
        if not bits & _PARAMETER:
            continue
        implicit = bits & _IMPLICIT_BY_VALUE == _IMPLICIT_BY_VALUE
        if number in numbers and implicit and (load := _capturing_load(store.operand(0))):
            found.append((number, load))
        number += 1
    return found


def _capturing_load(argument: Value) -> Value | None:
    """The value travels through a word named `.casted`."""
    if argument.opcode != Opcode.LOAD or ".casted" not in argument.operand(0).name:
        return None
    for user in argument.operand(0).users():
        if user.opcode == Opcode.STORE:
            value = user.operand(0)
            while value.opcode in Opcode.CASTS or value.opcode == Opcode.COMPARE_INTEGERS:
                value = value.operand(0)
            return value if value.opcode == Opcode.LOAD else None
    return None
