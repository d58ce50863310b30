"""Checks of a kernel's variable whose address never leaves its function.

Its *ledger* is a second variable of the same shape, whose bytes are not zero where the variable's
are undefined. Each access is repeated on the ledger, and its index is compared with the variable's
size. That needs no shadow and no call, so both variables may still end up in registers, and LLVM
drops the tests that always pass.
"""

from collections.abc import Iterator
from typing import NamedTuple

from tofrom.native import layout
from tofrom.toolchain.instrument.hooks import Hooks
from tofrom.toolchain.instrument.reads import READ_TAG
from tofrom.toolchain.ir.builder import Builder
from tofrom.toolchain.ir.enumerations import Linkage, Opcode, Predicate, TypeKind
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.queries import is_copy
from tofrom.toolchain.ir.values import Value

REQUIRE = "tofrom.require"
_UNDEFINED = 0xFF
_REQUIRE = f"""
declare void @__tofrom_local_misused(ptr, i64, i64, i64)
    nounwind nomerge cold willreturn memory(inaccessiblemem: readwrite)
define void @{REQUIRE}(i1 %holds, ptr %variable, i64 %kind, i64 %offset, i64 %size) alwaysinline {{
  br i1 %holds, label %done, label %report
report:
  notail call void @__tofrom_local_misused(ptr %variable, i64 %kind, i64 %offset, i64 %size)
  br label %done
done:
  ret void
}}
"""


def uses_of(address: Value) -> Iterator[Value]:
    """The instructions that use the address, or one that is computed from it by offsets."""
    for user in dict.fromkeys(address.users()):
        if user.opcode == Opcode.ELEMENT_POINTER:
            yield from uses_of(user)
        else:
            yield user


def offset_of(builder: Builder, address: Value) -> Value:
    """From its base, in bytes."""
    module = builder.module
    if address.opcode != Opcode.ELEMENT_POINTER:
        return module.i64(0)
    offset, type_ = offset_of(builder, address.operand(0)), address.indexed_type
    for position, index in enumerate(address.operands[1:]):
        if position and type_.kind == TypeKind.STRUCT:
            step = module.i64(module.offset_of(type_, index.integer or 0))
            type_ = type_.fields[index.integer or 0]
        else:
            type_ = type_.element if position else type_
            step = builder.multiply(builder.to_size(index), module.i64(module.size_of(type_)))
        offset = builder.add(offset, step)
    return offset


def _is_fill(instruction: Value) -> bool:
    return instruction.opcode == Opcode.CALL and instruction.callee_name.startswith("llvm.memset")


def sees_all_uses(variable: Value, pins: list[Value]) -> bool:
    return all(use in pins or _is_plain(use, variable) for use in uses_of(variable))


def _is_plain(use: Value, variable: Value) -> bool:
    if use.opcode == Opcode.STORE:
        return use.operand(0).base != variable
    if use.is_call:
        copied = [at for at, each in enumerate(use.arguments) if each.base == variable]
        is_intrinsic = is_copy(use) or _is_fill(use) or use.callee_name.startswith("llvm.lifetime.")
        return is_intrinsic or all(use.argument_has(at, "byval") for at in copied)
    return use.opcode in (Opcode.LOAD, Opcode.COMPARE_INTEGERS)


def define_require(module: Module) -> None:
    """Until now it was only declared, so that it kept its place while loops were tidied."""
    if module.function(REQUIRE):
        module.link_text(_REQUIRE)
        module.function(REQUIRE).set_linkage(Linkage.INTERNAL)


class _Opened(NamedTuple):
    ledger: Value
    size: int
    description: Value


class _Place(NamedTuple):
    opened: _Opened
    offset: Value  # zero in place of one that is out of bounds
    entry: Value  # the address in the ledger


class Ledgers:
    def __init__(self, hooks: Hooks) -> None:
        self._hooks = hooks
        self._builder = hooks.builder
        self._module = hooks.module
        self._read_tag = hooks.module.metadata_kind(READ_TAG)
        self._opened: dict[Value, _Opened] = {}
        self._accesses: dict[Value, None] = {}
        self._entries: dict[Value, Value] = {}  # what the ledger said of each load's bytes

    def open(self, variable: Value, size: int, starts: list[Value]) -> None:
        """Its life begins at each of the `starts`, which hold its description."""
        builder = self._builder
        self._accesses |= dict.fromkeys(each for each in uses_of(variable) if each not in starts)
        ledger = builder.before(variable).clone(variable)
        self._opened[variable] = _Opened(ledger, size, starts[0].operand(1))
        for start in starts:
            builder.before(start).fill(variable, layout.POISON, self._module.i64(size))
            builder.fill(ledger, _UNDEFINED, self._module.i64(size))

    def check_accesses(self) -> None:
        """Loads come first, since a store may pass on what a load has found."""
        loads = [each for each in self._accesses if each.opcode == Opcode.LOAD]
        moves = {each for each in loads if all(self._moves(each, user) for user in each.users())}
        for load in loads:
            self._load(load, is_read=load.has_metadata(self._read_tag) and load not in moves)
        for access in self._accesses:
            if access.opcode == Opcode.STORE:
                self._store(access)
            elif is_copy(access) or _is_fill(access):
                self._copy(access)

    def _moves(self, load: Value, user: Value) -> bool:
        """Flang loads both values of a `merge`, also the one that it does not choose."""
        if user.opcode == Opcode.SELECT:
            return True
        is_stored = user.opcode == Opcode.STORE and user.operand(0) == load
        return is_stored and user.operand(1).base in self._opened

    def _load(self, load: Value, *, is_read: bool) -> None:
        builder, size = self._builder.before(load), self._module.bytes_accessed(load.type)
        found = self._confine(load, 0, self._module.i64(size), layout.TRAP_OWN_STRAY_READ)
        if found is None or not size:
            return
        (place, is_inside), type_ = found, self._module.integer_type(8 * size)
        entry = builder.load_unaligned(type_, place.entry)
        entry = builder.select(is_inside, entry, type_.constant(0))
        if is_read:
            is_set = builder.compare(Predicate.EQUAL, entry, type_.constant(0))
            self._require(is_set, place.opened, layout.TRAP_OWN_UNDEFINED_READ, place.offset)
        else:
            self._entries[load] = entry

    def _store(self, store: Value) -> None:
        value = store.operand(0)
        builder, size = self._builder.before(store), self._module.bytes_accessed(value.type)
        found = self._confine(store, 1, self._module.i64(size), layout.TRAP_OWN_STRAY_WRITE)
        if found is not None and size:
            entry = self._entries.get(value) or self._module.integer_type(8 * size).constant(0)
            builder.store_unaligned(entry, found[0].entry)

    def _copy(self, call: Value) -> None:
        builder, length = self._builder.before(call), call.operand(2)
        size = builder.to_size(length, signed=False)
        source = self._confine(call, 1, size, layout.TRAP_OWN_STRAY_READ) if is_copy(call) else None
        target = self._confine(call, 0, size, layout.TRAP_OWN_STRAY_WRITE)
        for _, is_inside in filter(None, (source, target)):
            length = builder.select(is_inside, length, length.type.constant(0))
        call.set_operand(2, length)
        if source and target:
            builder.move(target[0].entry, source[0].entry, length)
        elif target:
            builder.fill(target[0].entry, 0, length)

    def _confine(
        self, access: Value, operand: int, size: Value, kind: int
    ) -> tuple[_Place, Value] | None:
        """Report a stray and keep it inside the variable. Also returns whether it was inside."""
        builder, i64, address = self._builder, self._module.i64, access.operand(operand)
        variable = address.base
        opened = self._opened.get(variable)
        if opened is None:
            return None
        offset, room = offset_of(builder, address), i64(opened.size)
        is_inside = builder.binary(
            Opcode.AND,
            builder.compare(Predicate.BELOW_OR_EQUAL, size, room),
            builder.compare(Predicate.BELOW_OR_EQUAL, offset, builder.subtract(room, size)),
        )
        if not is_inside.integer:
            is_empty = builder.compare(Predicate.EQUAL, size, i64(0))
            self._require(builder.binary(Opcode.OR, is_inside, is_empty), opened, kind, offset)
            offset = builder.select(is_inside, offset, i64(0))
            access.set_operand(operand, builder.offset(variable, offset))
        return _Place(opened, offset, builder.offset(opened.ledger, offset)), is_inside

    def _require(self, holds: Value, opened: _Opened, kind: int, offset: Value) -> None:
        module = self._module
        arguments = [holds, opened.description, module.i64(kind), offset, module.i64(opened.size)]
        if not (function := module.function(REQUIRE)):
            function = self._hooks.declare_placeholder(REQUIRE, [each.type for each in arguments])
        self._builder.call(function, arguments)
