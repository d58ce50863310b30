"""Calls that stand for access checks while the optimiser works, and what they turn into."""

from collections.abc import Iterable
from typing import NamedTuple

from tofrom.native.layout import EVERY_ACCESS_FLAG, SHADOW_BASE
from tofrom.toolchain.instrument.hooks import Hooks
from tofrom.toolchain.ir.enumerations import Linkage, Opcode, Predicate
from tofrom.toolchain.ir.values import Value

LOAD_MASK = 0xAA
STORE_MASK = 0xFF
LIFETIMES = ("stack_begin", "stack_end")  # on a device, these only clear states
# For each address that a hook takes, the shadow bits that make the call necessary.
MASKS = {
    **dict.fromkeys(("load", "volatile_load", "atomic_load", "acquiring_load"), (LOAD_MASK,)),
    **dict.fromkeys(("store", "atomic_store", "releasing_store"), (STORE_MASK,)),
    "copy": (STORE_MASK, LOAD_MASK),
    **dict.fromkeys(LIFETIMES, (STORE_MASK,)),
}
# These always need their hooks. A thread that polls must give way to others, and what an atomic
# write orders must be known even while no accesses are watched.
_UNTESTED = ("volatile_load", "atomic_load", "acquiring_load", "atomic_store", "releasing_store")

_LARGEST_TESTED = 120
LARGEST_TESTED_ANYWHERE = 28  # by `is_clean` and `has_no`
_USER_ADDRESSES = (1 << 47) - 1


class Marker(NamedTuple):
    hook: str
    size: int  # 0 leaves the test to the hook
    aligned: bool  # its first byte has the lowest bits of a shadow byte
    inline: bool = False

    @property
    def name(self) -> str:
        return f"tofrom.{self.hook}.{self.size}{'.aligned' * self.aligned}{'.inline' * self.inline}"


class Markers:
    def __init__(self, hooks: Hooks) -> None:
        self.hooks = hooks
        self._module = hooks.module
        self._functions: dict[Marker, Value] = {}
        self._markers: dict[Value, Marker] = {}

    def add(self, hook: str, addresses: list[Value], size: Value, alignment: int) -> None:
        """Mark an access at the builder's position."""
        count = size.integer
        if count != 0:
            tested = count if count is not None and 0 < count <= _LARGEST_TESTED else 0
            marker = Marker(hook, 0 if hook in _UNTESTED else tested, alignment >= 4)
            self.hooks.builder.call(self._function(marker), [*addresses, size])

    def is_clean(self, address: Value, size: int, mask: int) -> Value:
        """Whether an access needs no hook. This tests any address, at the builder's position."""
        builder, i64 = self.hooks.builder, self._module.i64
        flag = builder.cast(
            Opcode.INTEGER_TO_POINTER, i64(EVERY_ACCESS_FLAG), self._module.pointer_type
        )
        bits = self._shadow_bits(address, size, mask)
        bits = builder.binary(Opcode.OR, bits, builder.load(self._module.size_type, flag))
        return builder.compare(Predicate.EQUAL, bits, i64(0))

    def has_no(self, address: Value, size: int, mask: int) -> Value:
        """The same for the states alone, whoever is watching."""
        bits = self._shadow_bits(address, size, mask)
        return self.hooks.builder.compare(Predicate.EQUAL, bits, self._module.i64(0))

    def _shadow_bits(self, address: Value, size: int, mask: int) -> Value:
        builder, i64 = self.hooks.builder, self._module.i64
        number = builder.freeze(builder.to_size(address))
        number = builder.binary(Opcode.AND, number, i64(_USER_ADDRESSES))
        place = builder.add(builder.binary(Opcode.SHIFT_RIGHT, number, i64(2)), i64(SHADOW_BASE))
        place = builder.cast(Opcode.INTEGER_TO_POINTER, place, self._module.pointer_type)
        shadow = builder.load_unaligned(self._module.size_type, place)
        shift = builder.multiply(builder.binary(Opcode.AND, number, i64(3)), i64(2))
        shadow = builder.binary(Opcode.SHIFT_RIGHT, shadow, shift)
        return builder.binary(Opcode.AND, shadow, i64(_repeated(mask, size)))

    def of(self, instruction: Value) -> Marker | None:
        return self._markers.get(instruction.callee) if instruction.opcode == Opcode.CALL else None

    def by_function(self) -> dict[Value, list[Value]]:
        found: dict[Value, list[Value]] = {}
        for function in self._markers:
            for call in function.users():
                found.setdefault(call.function, []).append(call)
        return found

    def inline(self, function: Value, calls: Iterable[Value]) -> None:
        """Trade compile time for speed at these of its markers."""
        too_early = _before_last_alloca(function)
        for call in calls:
            marker = self._markers[call.callee]
            if marker.size and call not in too_early:
                inlined = self._function(marker._replace(inline=True))
                call.set_operand(len(MASKS[marker.hook]) + 1, inlined)

    def define(self) -> None:
        """Give the markers their bodies. LLVM's own pipeline does the inlining."""
        used = [marker for marker, function in self._functions.items() if any(function.users())]
        # `nonlazybind` would save a jump, but LLVM then merges calls, which lose their lines.
        declarations = [
            f"declare void @__tofrom_{hook}({'ptr, ' * len(masks)}i64) nounwind nomerge"
            for hook, masks in MASKS.items()
            if any(marker.hook == hook for marker in used)
        ]
        rarely = '!0 = !{!"branch_weights", i32 1, i32 100000}'
        self._module.link_text("\n".join([*declarations, *map(_definition, used), rarely]))
        for marker in used:
            self._module.function(marker.name).set_linkage(Linkage.INTERNAL)

    def _function(self, marker: Marker) -> Value:
        if marker not in self._functions:
            module = self._module
            parameters = [module.pointer_type] * len(MASKS[marker.hook]) + [module.size_type]
            reads = not marker.hook.endswith("load")
            function = self.hooks.declare_placeholder(marker.name, parameters, reads=reads)
            module.promise_no_capture(function)
            self._functions[marker], self._markers[function] = function, marker
        return self._functions[marker]


def _before_last_alloca(function: Value) -> set[Value]:
    """Splitting the entry block at these would turn a later local into a dynamic allocation."""
    instructions = function.blocks()[0].instructions()
    while instructions and instructions[-1].opcode != Opcode.ALLOCA:
        instructions.pop()
    return set(instructions)


def _definition(marker: Marker) -> str:
    """Out of line it ends in a tail call, so that the hook still returns to the user's code."""
    masks = MASKS[marker.hook]
    parameters = "".join(f"ptr %address{index}, " for index in range(len(masks))) + "i64 %size"
    inline = marker.inline or not marker.size
    attributes = f"nounwind nomerge uwtable {'alwaysinline' if inline else 'noinline'}"
    lines = [f"define void @{marker.name}({parameters}) {attributes} {{"]
    if marker.size:
        lines += _shadow_test(marker)
        lines += ["br i1 %doubt, label %call, label %done, !prof !0", "done:", "ret void", "call:"]
    kind = "notail" if inline else "musttail"
    return "\n".join(
        [*lines, f"{kind} call void @__tofrom_{marker.hook}({parameters})", "ret void", "}"]
    )


def _repeated(mask: int, size: int) -> int:
    return int.from_bytes(bytes([mask]) * size, "little") & (1 << 2 * size) - 1


def _shadow_test(marker: Marker) -> list[str]:
    """Exact, since a neighbour is often padding or a red zone, and would make every call."""
    used = 2 * marker.size + (0 if marker.aligned else 6)
    integer, bits = f"i{max(8, 1 << (used - 1).bit_length())}", "%flag"
    lines = [
        f"%flag_place = getelementptr i8, ptr inttoptr (i64 {SHADOW_BASE} to ptr), "
        f"i64 {EVERY_ACCESS_FLAG - SHADOW_BASE}",
        f"%flag = load {integer}, ptr %flag_place, align 32",
    ]
    for index, mask in enumerate(MASKS[marker.hook]):
        lines += [
            f"%number{index} = ptrtoint ptr %address{index} to i64",
            f"%offset{index} = lshr i64 %number{index}, 2",
            f"%place{index} = getelementptr i8, ptr inttoptr (i64 {SHADOW_BASE} to ptr), "
            f"i64 %offset{index}",
            f"%shadow{index} = load {integer}, ptr %place{index}, align 1",
        ]
        shadow = f"%shadow{index}"
        if not marker.aligned:
            lines += [
                f"%low{index} = ptrtoint ptr %address{index} to {integer}",
                f"%lane{index} = and {integer} %low{index}, 3",
                f"%shift{index} = shl {integer} %lane{index}, 1",
                f"%shifted{index} = lshr {integer} {shadow}, %shift{index}",
            ]
            shadow = f"%shifted{index}"
        lines += [
            f"%masked{index} = and {integer} {shadow}, u{_repeated(mask, marker.size):#x}",
            f"%bits{index} = or {integer} %masked{index}, {bits}",
        ]
        bits = f"%bits{index}"
    return [*lines, f"%doubt = icmp ne {integer} {bits}, 0"]
