"""Making the parallel loops of Flang's kernels visible to the optimiser.

Flang hands the runtime a function that does one iteration, as suits a GPU. We make it do a block
of iterations, so that it can be vectorised and checked by range.
"""

import contextlib
import re

from tofrom.toolchain.instrument.launches import element_stores
from tofrom.toolchain.ir.builder import Builder
from tofrom.toolchain.ir.enumerations import Opcode, Predicate, ValueKind
from tofrom.toolchain.ir.flow import may_come_first
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value

# (location, body, captured, count, ...)
_LOOP = re.compile(r"__kmpc_(distribute_for|distribute|for)_static_loop_[48]u?")
_END = 1  # the word of a block that comes after the captured variables


def run_in_blocks(module: Module) -> None:
    with contextlib.closing(Builder(module)) as builder:
        for function in module.functions():
            for call in function.calls() if _LOOP.fullmatch(function.name) else []:
                if _can_repeat(call.operand(1)):
                    _localize(builder, call.operand(1), call.operand(2))
                    _repeat(builder, call.operand(1))
                    _pass_block(builder, call)


def _can_repeat(body: Value) -> bool:
    """Not if each iteration takes more stack."""
    if body.kind != ValueKind.FUNCTION or len(list(body.users())) != 1:
        return False
    entry = body.blocks()[0]
    allocas = [found for found in body.instructions() if found.opcode == Opcode.ALLOCA]
    return len(body.parameters) == 2 and all(
        alloca.block == entry and alloca.operand(0).integer is not None for alloca in allocas
    )


def _localize(builder: Builder, body: Value, struct: Value) -> None:
    """Give the body the temporaries that Flang keeps outside it, where they hinder the optimiser.

    Those are its copies of descriptors, and its loop variables and other private scalars.
    """
    stores = element_stores(struct)
    entry = body.blocks()[0]
    for field in list(body.parameters[-1].users()):
        store = stores.get(_field_number(field))
        if not store:
            continue
        address, loads = store.operand(0), list(field.users())
        temporary = _only_handed_down(address)
        if temporary and (temporary.allocated_type.is_descriptor or _is_scratch(temporary, loads)):
            local = builder.before(entry.first).alloca(temporary.allocated_type, 1, "")
            for load in loads:
                load.replace_with(local)


def _is_scratch(variable: Value, loads: list[Value]) -> bool:
    """Whether it is one thread's scalar, which each iteration sets before it uses it."""
    if len(loads) != 1 or not variable.name.startswith("omp.private.alloc"):
        return False
    (pointer,) = loads
    users = set(pointer.users())
    setting = {
        each
        for each in users
        if each.opcode == Opcode.STORE
        and each.operand(1) == pointer
        and each.operand(0).type == variable.allocated_type
    }
    return not may_come_first(users - setting, setting, [pointer])


def _only_handed_down(address: Value) -> Value | None:
    """The local variable that enclosing regions only handed down, if that is what this is."""
    if len(list(address.users())) != 1:
        return None
    if address.opcode == Opcode.ALLOCA:
        return address if address.operand(0).integer == 1 else None
    if address.opcode != Opcode.LOAD or not address.name.startswith("loadgep_"):
        return None
    calls = address.function.calls()
    if len(calls) != 1:
        return None
    store = element_stores(calls[0].arguments[-1]).get(_field_number(address.operand(0)))
    return _only_handed_down(store.operand(0)) if store else None


def _field_number(address: Value) -> int:
    number = address.operands[-1].integer if address.opcode == Opcode.ELEMENT_POINTER else None
    return -1 if number is None else number


def _pass_block(builder: Builder, call: Value) -> None:
    """The body now gets a first iteration, and a struct tofrom_block of native/instrumentation.h.

    The call's lack of a location tells the runtime so.
    """
    module = builder.module
    builder.before(call.function.blocks()[0].first)
    block = builder.alloca(module.pointer_type, 2, ".omp.block")
    builder.before(call).store(call.operand(2), block)
    call.set_operand(0, module.null)
    call.set_operand(2, block)


def _repeat(builder: Builder, body: Value) -> None:
    first, block = body.parameters
    header, instructions = body.blocks()[0], body.instructions()
    invariants = [found for found in header.instructions() if _is_invariant(found, block)]
    entry, latch, exit_ = (builder.new_block(body) for _ in range(3))
    entry.move_before(header)

    # Each stands in for a parameter, which it takes as its operand once the others have let go.
    index = builder.before(header.first).located(0).phi(first.type)
    captured = builder.at_end(entry).load(block.type, builder.module.null)
    first.replace_with(index)
    block.replace_with(captured)
    captured.set_operand(0, block)

    end_address = builder.element_pointer(block.type, block, [builder.module.i64(_END)])
    end = builder.load(first.type, end_address)
    for instruction in invariants:
        builder.move_here(instruction)
    builder.located(0).jump(header)

    for instruction in instructions:
        if instruction.opcode == Opcode.RETURN:
            builder.before(instruction).jump(latch)
            instruction.erase()
    following = builder.at_end(latch).located(0).add(index, first.type.constant(1))
    builder.branch(builder.compare(Predicate.NOT_EQUAL, following, end), header, exit_)
    builder.at_end(exit_).return_nothing()
    index.add_incoming(entry, first)
    index.add_incoming(latch, following)


def _is_invariant(instruction: Value, captured: Value) -> bool:
    """A local, or the unpacking of a captured variable."""
    if instruction.opcode in (Opcode.ELEMENT_POINTER, Opcode.LOAD):
        return instruction.operand(0).base == captured
    return instruction.opcode == Opcode.ALLOCA
