"""Putting a marker at each access that can touch mapped memory."""

from tofrom.toolchain.instrument.markers import Markers
from tofrom.toolchain.instrument.reads import READ_TAG, is_new_task
from tofrom.toolchain.instrument.stack import Frame
from tofrom.toolchain.ir.enumerations import Opcode, Ordering, TypeKind
from tofrom.toolchain.ir.values import Type, Value
from tofrom.toolchain.side import Side


def mark(frame: Frame, markers: Markers, side: Side) -> None:
    _Function(frame, markers, side).mark()


class _Function:
    def __init__(self, frame: Frame, markers: Markers, side: Side) -> None:
        self._frame = frame
        self._markers = markers
        self._builder = markers.hooks.builder
        self._module = markers.hooks.module
        self._fortran = side.fortran
        self._device = side.device
        self._read_tag = self._module.metadata_kind(READ_TAG)
        # Loads that are no reads, since the last point where their bytes could change state.
        self._moving: set[Value] = set()

    def mark(self) -> None:
        for instruction, opcode in self._frame.instructions:
            if opcode == Opcode.LOAD:
                self._load(instruction)
            elif opcode == Opcode.STORE:
                self._store(instruction)
            elif opcode == Opcode.CALL:
                self._call(instruction)
            elif opcode in Opcode.ATOMICS:
                self._atomic(instruction)
            elif opcode == Opcode.FENCE and self._device:
                self._builder.before(instruction)
                self._markers.hooks.call("fence")
            elif self._moving and not instruction.next:
                self._moving.clear()

    def _load(self, load: Value) -> None:
        if self._frame.is_private(load.operand(0)):
            return
        if self._device and load.is_atomic_or_volatile:
            self._builder.before(load)
            self._add(self._load_hook(load), [load.operand(0)], load.type, load.alignment)
        elif load.has_metadata(self._read_tag) or self._is_complex_part(load):
            self._read(load)
        else:
            self._moving.add(load)

    def _is_complex_part(self, load: Value) -> bool:
        """SROA splits the load of a local complex number in two, and drops its tag."""
        return self._fortran and load.type.kind in TypeKind.FLOATS and ".fca." in load.name

    def _load_hook(self, access: Value) -> str:
        """Only kernels have their atomic operations told apart, since only they are raced."""
        if not self._device:
            return "load"
        if access.ordering == Ordering.NOT_ATOMIC:
            return "volatile_load"
        return "acquiring_load" if access.ordering in Ordering.ACQUIRING else "atomic_load"

    def _store_hook(self, access: Value) -> str:
        if not self._device or access.ordering == Ordering.NOT_ATOMIC:
            return "store"
        return "releasing_store" if access.ordering in Ordering.RELEASING else "atomic_store"

    def _read(self, load: Value) -> None:
        self._builder.before(load)
        self._add("load", [load.operand(0)], load.type, load.alignment)

    def _store(self, store: Value) -> None:
        address = store.operand(1)
        if self._frame.is_private(address):
            return
        value = store.operand(0)
        self._builder.after(store)
        hook = self._store_hook(store)
        if hook == "store" and value in self._moving and not is_new_task(address.base):
            alignment = min(store.alignment, value.alignment)
            self._add("copy", [address, value.operand(0)], value.type, alignment)
        else:
            self._add(hook, [address], value.type, store.alignment)
        self._moving.clear()  # this store may have overwritten their source

    def _atomic(self, update: Value) -> None:
        address, type_ = update.operand(0), update.operand(1).type
        self._moving.clear()
        if not self._frame.is_private(address):
            self._builder.before(update)
            self._add(self._load_hook(update), [address], type_, update.alignment)
            self._builder.after(update)
            self._add(self._store_hook(update), [address], type_, update.alignment)

    def _call(self, call: Value) -> None:
        name = call.callee_name
        if not name.startswith(("llvm.fmuladd", "llvm.lifetime.", "tofrom.")):
            self._moving.clear()
        if not name.startswith(("llvm.memcpy", "llvm.memmove", "llvm.memset")):
            return
        destination, source, size = call.arguments[:3]
        if self._frame.is_private(destination):
            return
        size = self._builder.after(call).to_size(size, signed=False)
        # libomp recycles tasks unseen, so no state may be passed on to one.
        if "memset" in name or self._frame.is_private(source) or is_new_task(destination.base):
            self._markers.add("store", [destination], size, 1)
        else:
            self._markers.add("copy", [destination, source], size, 1)

    def _add(self, hook: str, addresses: list[Value], type_: Type, alignment: int) -> None:
        size = self._module.i64(self._module.bytes_accessed(type_))
        self._markers.add(hook, addresses, size, alignment)
