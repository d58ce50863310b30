"""Scalars that a kernel gets by value and then writes, so that the write is lost."""

import contextlib
import re
from collections.abc import Callable

from tofrom.native.layout import SHARED_SUFFIX, WRITTEN_FLAGS, WRITTEN_SUFFIX
from tofrom.toolchain.faults import rows
from tofrom.toolchain.instrument.hooks import Hooks
from tofrom.toolchain.instrument.markers import Markers
from tofrom.toolchain.ir.builder import Builder
from tofrom.toolchain.ir.enumerations import Linkage, Opcode, ValueKind
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value
from tofrom.toolchain.side import KERNEL_PREFIX, WrittenScalars

_KERNEL = re.compile(rf"{KERNEL_PREFIX}.*_l(\d+)(_\d+)?$")
_FORKS = ("__kmpc_fork_call", "__kmpc_fork_teams")
_SHARED_WRITE = "tofrom.shared_write"
_IMPLICIT_BY_VALUE = 0x300
# What these are handed, they do not write. The OpenMP runtime's writes are followed as stores.
_LEAVES_ALONE = ("llvm.lifetime.", "llvm.dbg.", "llvm.fake.", "__kmpc_")

_FLAG_IF_CHANGED = """
define void @tofrom.flag_if_changed(i64 %before, i64 %after, ptr %flag) alwaysinline {
  %same = icmp eq i64 %before, %after
  br i1 %same, label %done, label %set
set:
  store i8 1, ptr %flag
  br label %done
done:
  ret void
}
"""


def flag_writes(module: Module, belongs_to_teams: Callable[[str], bool]) -> WrittenScalars:
    """On the device: set byte N of `<kernel>_written` wherever a kernel writes parameter N.

    Clang passes a `groupprivate` scalar like any other, but its copies are meant to be apart.
    """
    written = {}
    for kernel in module.definitions():
        if kernel.linkage == Linkage.INTERNAL or not (match := _KERNEL.match(kernel.name)):
            continue
        writes: dict[int, list[Value]] = {}
        shared: dict[int, list[Value]] = {}
        lent: dict[int, list[Value]] = {}
        for number, value in _parameters(kernel):
            if number < WRITTEN_FLAGS:
                scalar = _Scalar(value, int(match[1]))
                if scalar.writes and belongs_to_teams(value.name):
                    continue
                writes.setdefault(number, []).extend(scalar.writes)
                shared.setdefault(number, []).extend(scalar.writes_to_copies)
                lent.setdefault(number, []).extend(scalar.lent_copies)
        _imitate_shared(module, kernel, shared)
        numbers = [
            number
            for number, stores in writes.items()
            if (stores or lent[number]) and not any(map(_steps_loop, stores))
        ]
        if numbers:
            written[kernel.name] = set(numbers)
            zeros = module.integer_type(8).zeros(WRITTEN_FLAGS)
            flags = module.add_global(kernel.name + WRITTEN_SUFFIX, zeros, Linkage.WEAK_ODR)
            for number in numbers:
                _set_flag(module, flags, number, writes[number], lent[number])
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


def _set_flag(
    module: Module, flags: Value, number: int, writes: list[Value], lent: list[Value]
) -> None:
    byte = module.integer_type(8)
    with contextlib.closing(Builder(module)) as builder:
        flag = builder.element_pointer(byte, flags, [module.i64(number)])  # a constant
        for store in writes:
            builder.before(store).store(byte.constant(1), flag)
        for initializer in lent:
            _flag_if_changed(builder, initializer, flag)


def _flag_if_changed(builder: Builder, initializer: Value, flag: Value) -> None:
    """Any code may write through an address, so compare the copy's last value with its first."""
    module = builder.module
    value, copy = initializer.operands
    size = module.bytes_accessed(value.type)
    function = initializer.function
    if size > 8 or initializer.block != function.blocks()[0]:
        return
    if not module.function("tofrom.flag_if_changed"):
        module.link_text(_FLAG_IF_CHANGED)
        module.function("tofrom.flag_if_changed").set_linkage(Linkage.INTERNAL)
    bits = module.integer_type(8 * size)
    before = builder.after(initializer).to_size(builder.load_unaligned(bits, copy))
    for end in (block.terminator for block in function.blocks()):
        if end.opcode == Opcode.RETURN:
            after = builder.before(end).to_size(builder.load_unaligned(bits, copy))
            builder.call(module.function("tofrom.flag_if_changed"), [before, after, flag])


def _imitate_shared(module: Module, kernel: Value, writes: dict[int, list[Value]]) -> None:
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
        # The stores that initialise the copies whose addresses go where we cannot follow them.
        self.lent_copies: list[Value] = []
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
                    self._follow_address(place, user)
            elif user.opcode in Opcode.CALLS and self._is_part_of_directive(user):
                self._forks += user.callee_name in _FORKS
                for parameter in _receivers(user, value):
                    self._follow_value(parameter, is_parameter=True)
                self._forks -= user.callee_name in _FORKS

    def _is_part_of_directive(self, call: Value) -> bool:
        """A nested directive gets a copy only where the user asked for one with `firstprivate`."""
        return call.callee_name not in _FORKS or call.line == self._directive_line

    def _follow_address(self, address: Value, initializer: Value) -> None:
        if address in self._seen:
            return
        self._seen.add(address)
        for user in address.users():
            opcode = user.opcode
            if opcode == Opcode.LOAD:
                self._follow_value(user, is_parameter=False)
            elif opcode in Opcode.CALLS:
                for parameter in _receivers(user, address):
                    self._follow_address(parameter, initializer)
                if not (_is_outlined(user.callee) or user.callee_name.startswith(_LEAVES_ALONE)):
                    self._lend(initializer)
            elif opcode == Opcode.STORE and user.operand(0) == address:
                loads = _loads_of_saved_address(user.operand(1), address)
                for load in loads:
                    self._follow_address(load, initializer)
                if not loads:
                    self._lend(initializer)
            elif (opcode == Opcode.STORE and user != initializer) or opcode in Opcode.ATOMICS:
                self.writes.append(user)
                is_plain = opcode == Opcode.STORE and not user.is_atomic_or_volatile
                if self._forks and is_plain and not user.block.value.name.startswith(".omp."):
                    self.writes_to_copies.append(user)
            elif opcode != Opcode.STORE:
                self._lend(initializer)

    def _lend(self, initializer: Value) -> None:
        if initializer not in self.lent_copies:
            self.lent_copies.append(initializer)


def _receivers(call: Value, value: Value) -> list[Value]:
    return [each for each in receivers(call, value) if _is_outlined(each.owner)]


def receivers(call: Value, value: Value) -> list[Value]:
    """The parameters that this argument becomes, also by way of the runtime."""
    function, arguments, skipped = call.callee, call.arguments, 0
    if call.callee_name in _FORKS:  # (location, count, function, ...) calls function(id, id, ...)
        function, arguments, skipped = arguments[2], arguments[3:], 2
    if function.kind != ValueKind.FUNCTION:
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
    for arrays in rows.directives(module) if written else ():
        numbers = written.get(arrays.kernel, set())
        captures = [
            (number, load)
            for number, row in enumerate(arrays.parameters() if numbers else [])
            if number in numbers and row.bits & _IMPLICIT_BY_VALUE == _IMPLICIT_BY_VALUE
            if (load := _capturing_load(row.base))
        ]
        if captures and (end := arrays.last_call()):
            hooks.builder.before(arrays.parameters()[0].base_store)
            hooks.call("scalars_coming")
            hooks.builder.after(end)
            for number, load in captures:
                size = module.i64(module.bytes_accessed(load.type))
                hooks.call("scalar_passed", load.operand(0), size, module.i32(number))


def _capturing_load(argument: Value) -> Value | None:
    """The value travels through a word named `.casted`, which a repair may have cleared first."""
    if argument.opcode != Opcode.LOAD or ".casted" not in argument.operand(0).name:
        return None
    for user in argument.operand(0).users():
        if user.opcode == Opcode.STORE:
            value = user.operand(0)
            while value.opcode in Opcode.CASTS or value.opcode == Opcode.COMPARE_INTEGERS:
                value = value.operand(0)
            if value.opcode == Opcode.LOAD:
                return value
    return None
