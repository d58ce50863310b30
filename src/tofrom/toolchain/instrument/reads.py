"""Which of the front end's loads are reads by the program, rather than copies or plumbing."""

import re

from tofrom.toolchain.ir.enumerations import Opcode, TypeKind
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value
from tofrom.toolchain.side import KERNEL_PREFIX, Side

READ_TAG = "tofrom.read"
MOVE_TAG = "tofrom.move"  # on a device, a read whose value is only assigned
PIECE_TAG = "tofrom.piece"  # of a struct that is being copied or passed by value
PURE = frozenset(
    Opcode.ARITHMETIC
    | Opcode.BITWISE
    | Opcode.CASTS
    | Opcode.AGGREGATE_PARTS
    | {Opcode.ELEMENT_POINTER, Opcode.COMPARE_INTEGERS, Opcode.SELECT, Opcode.PHI}
)
SAVED_EXPRESSION = (".capture_expr.", ".new_step")

_LAUNCH_RECORD = re.compile(r"\.offload_(base)?ptrs|kernel_args|agg\.captured|.*\.casted\d*$")
_TASK_ALLOCATORS = ("__kmpc_omp_target_task_alloc", "__kmpc_omp_task_alloc")
_LONGEST_CHAIN = 100


def tag(module: Module, function: Value, side: Side) -> None:
    uses = _Uses(side)
    loads = [found for found in function.instructions() if found.opcode == Opcode.LOAD]
    reads = [load for load in loads if uses.is_read(load)]
    module.tag(reads, READ_TAG)
    module.tag(uses.pieces, PIECE_TAG)
    module.tag(filter(_is_only_assigned, reads if side.device else []), MOVE_TAG)


def _is_only_assigned(load: Value) -> bool:
    return all(user.opcode == Opcode.STORE and user.operand(0) == load for user in load.users())


class _Uses:
    def __init__(self, side: Side) -> None:
        self._fortran = side.fortran
        self._device = side.device
        self._matters: dict[Value, bool] = {}
        self.pieces: list[Value] = []

    def is_read(self, load: Value) -> bool:
        users = list(load.users())
        if not users:
            return load.is_atomic_or_volatile
        if _is_aggregate(load) or load.name.startswith("loadgep_"):  # a region's captures
            return False
        if len(users) == 1 and self._is_piece(load, users[0]):
            self.pieces.append(load)
            return False
        if len(users) == 1 and self._only_moves(load, users[0]):
            return False
        return self._value_matters(load, 0)

    def _is_piece(self, load: Value, user: Value) -> bool:
        if self._fortran:
            return user.opcode == Opcode.STORE and _is_type_assignment(load, user)
        return user.is_call and _is_struct_in_registers(load, user)

    def _only_moves(self, load: Value, user: Value) -> bool:
        opcode = user.opcode
        if self._device and opcode == Opcode.STORE and _moves_within_array(load, user):
            return True
        if self._fortran:
            return opcode == Opcode.STORE and _is_array_assignment(load, user)
        if opcode == Opcode.AND:  # a bit-field's neighbours, about to be stored back
            return any(next_user.name.startswith("bf.set") for next_user in user.users())
        if opcode == Opcode.RETURN:
            return load.operand(0).base.name == "retval"
        return opcode in Opcode.VECTOR_PARTS  # the other lanes may be undefined

    def _value_matters(self, value: Value, depth: int) -> bool:
        """False if all that comes of it is a launch's arguments, or nothing."""
        if value not in self._matters:
            self._matters[value] = True  # the answer for a cycle
            self._matters[value] = depth > _LONGEST_CHAIN or any(
                self._use_matters(value, user, depth + 1) for user in value.users()
            )
        return self._matters[value]

    def _use_matters(self, value: Value, user: Value, depth: int) -> bool:
        opcode = user.opcode
        if opcode in PURE or (opcode == Opcode.LOAD and not user.is_atomic_or_volatile):
            return self._value_matters(user, depth)
        if opcode in Opcode.CALLS:
            return not user.callee_name.startswith(("__tgt_", KERNEL_PREFIX))
        if opcode == Opcode.STORE and user.operand(1) != value:
            return self._destination_matters(user.operand(1).base, depth)
        return True

    def _destination_matters(self, place: Value, depth: int) -> bool:
        if place.opcode != Opcode.ALLOCA:
            return not is_new_task(place)
        name = place.name
        if name.startswith(SAVED_EXPRESSION):
            loads = saved_expression_loads(place)
            return loads is None or any(self._value_matters(load, depth) for load in loads)
        # In C a section's length is the user's expression; Flang takes lengths from descriptors.
        return not (_LAUNCH_RECORD.match(name) or (self._fortran and name.startswith(".offload_")))


def is_new_task(address: Value) -> bool:
    return address.opcode == Opcode.CALL and address.callee_name in _TASK_ALLOCATORS


def saved_expression_loads(variable: Value) -> list[Value] | None:
    """The loads of a temporary that Clang made for a loop bound; None if it is used otherwise."""
    loads = []
    for user in variable.users():
        if user.opcode == Opcode.LOAD:
            loads.append(user)
        elif user.opcode == Opcode.STORE:
            if user.operand(0) == variable:
                return None
        elif not (user.opcode == Opcode.CALL and user.callee_name.startswith("llvm.lifetime.")):
            return None
    return loads


def _is_aggregate(load: Value) -> bool:
    """A Fortran complex number has a struct's type, but is a scalar."""
    kind = load.type.kind
    if kind != TypeKind.STRUCT:
        return kind == TypeKind.ARRAY
    fields = load.type.fields
    return not (len(fields) == 2 and fields[0] == fields[1] and fields[0].kind in TypeKind.FLOATS)


def _is_struct_in_registers(load: Value, call: Value) -> bool:
    """Clang marks every scalar argument `noundef`, and no piece of a struct."""
    arguments = call.arguments
    return (
        load in arguments
        and not call.argument_has(arguments.index(load), "noundef")
        and not call.callee_name.startswith(("llvm.", "__kmpc_", "__tgt_"))
    )


def _moves_within_array(load: Value, store: Value) -> bool:
    """`a[i] = a[j]`: a halo is filled by whole rows, corners that nobody wrote included."""
    source, destination = load.operand(0), store.operand(1)
    return (
        store.operand(0) == load
        and source.opcode == destination.opcode == Opcode.ELEMENT_POINTER
        and source.operands[-1].integer is None
        and _is_same_pointer(source.operand(0), destination.operand(0))
    )


def _is_same_pointer(left: Value, right: Value) -> bool:
    """The front end loads a pointer anew for each use."""
    if left == right:
        return True
    return (
        left.opcode == right.opcode
        and left.opcode in (Opcode.LOAD, Opcode.ELEMENT_POINTER)
        and len(left.operands) == len(right.operands)
        and all(map(_is_same_pointer, left.operands, right.operands))
    )


def _is_type_assignment(load: Value, store: Value) -> bool:
    """Flang copies a simple derived type component by component, all at one source location."""
    source, destination = load.operand(0), store.operand(1)
    if not (
        store.operand(0) == load
        and source.opcode == destination.opcode == Opcode.ELEMENT_POINTER
        and source.indexed_type == destination.indexed_type
        and source.indexed_type.kind == TypeKind.STRUCT
        and source.operands[1:] == destination.operands[1:]
    ):
        return False
    return bool(store.location) and any(
        other.opcode == Opcode.STORE and other.location == store.location
        for component in destination.operand(0).users()
        if component != destination and component.opcode == Opcode.ELEMENT_POINTER
        for other in component.users()
    )


def _is_array_assignment(load: Value, store: Value) -> bool:
    """Flang expands `a = b` to a loop, which unlike a `do` loop has the assignment's location."""
    block = store.block
    return (
        store.operand(0) == load
        and bool(store.location)
        and block.terminator.location == store.location
        and len(block.successors) == 1
        and block in block.successors[0].successors
    )
