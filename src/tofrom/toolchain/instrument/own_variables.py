"""Checking a kernel's local variables for strays and for reads of what nobody wrote.

The variables that need it are chosen on the front end's IR: arrays, and whatever may be read before
it is set. Each is pinned in memory while functions are inlined. One whose address then stays inside
its function gets a ledger. Any other moves to the runtime's own storage, which has a shadow.
"""

import re
from collections.abc import Iterator

from tofrom.toolchain.instrument import ledgers
from tofrom.toolchain.instrument.hooks import Hooks
from tofrom.toolchain.instrument.stack import after_allocas, returns_of
from tofrom.toolchain.ir.enumerations import Opcode, TypeKind
from tofrom.toolchain.ir.flow import may_come_first
from tofrom.toolchain.ir.module import Declared
from tofrom.toolchain.ir.queries import is_copy
from tofrom.toolchain.ir.values import Type, Value
from tofrom.toolchain.side import Side
from tofrom.toolchain.variables import describe

TAKE_LOCAL = "__tofrom_take_local"
_PIN = "__tofrom_pin_own"
_CLANGS_TEMPORARY = re.compile(r"$|(retval|tmp|coerce|saved_stack|__\w+)\d*$|.*\.")
_CONSTRUCTOR = re.compile(r"_ZN.*C[12][EI]")
ALLOCATORS = ("malloc", "__kmpc_alloc", "__kmpc_aligned_alloc")
# A ledger doubles a variable's share of the stack.
_LARGEST_WITH_LEDGER = 64 << 10
_DEEPEST_CALL = 2


def pin(hooks: Hooks, function: Value, side: Side) -> None:
    """Each pin stands where its variable's life begins, and carries its description."""
    instructions = function.instructions()
    allocas = [each for each in instructions if each.opcode == Opcode.ALLOCA]
    declared = hooks.module.declared_before(instructions) if allocas else {}
    variables = {
        each: found for each in allocas if (found := _declaration(each, declared, side)) is not None
    }
    chosen = [each for each in variables if _needs_checks(each)]
    for variable in chosen:  # which grows, since a copy of an undefined value is undefined
        chosen += {each for each in _copied_to(variable) if each in variables} - {*chosen}
        name, line, _ = variables[variable]
        type_ = variable.allocated_type
        element = type_.array_element if variable.operand(0).integer == 1 else type_
        description = describe(hooks.module, name, line, element)
        starts = [each.next for each in _lifetime_markers(variable, "start")]
        for start in starts or [after_allocas(variable.next)]:
            hooks.builder.before(start)
            hooks.call(_PIN.removeprefix("__tofrom_"), variable, description)
    _name_blocks(hooks, instructions, declared)


def _declaration(variable: Value, declared: dict[Value, Declared], side: Side) -> Declared | None:
    """None for what the compiler made for itself."""
    found = declared.get(variable)
    if side.fortran:
        is_private = variable.name.startswith("omp.private.alloc")
        return found or (Declared("", 0) if is_private else None)
    found = found or Declared(variable.name, 0)
    is_temporary = _CLANGS_TEMPORARY.match(found.name) or variable.name.endswith(".addr")
    if is_temporary:
        return None
    return Declared("", 0) if re.fullmatch(r"vla\d*", found.name) else found


def _needs_checks(variable: Value) -> bool:
    type_ = variable.allocated_type
    uses = _uses_beside(variable, [])
    if not uses or type_.is_descriptor:
        return False
    # To pin a struct of pointers, such as a lambda, would hide from the inliner where they lead.
    is_struct = type_.kind == TypeKind.STRUCT and variable.operand(0).integer == 1
    if is_struct and any(each.kind == TypeKind.POINTER for each in _parts_of(type_)):
        return False
    starts = _lifetime_markers(variable, "start") or [variable]
    return _may_be_misused(variable, uses, starts)


def _uses_beside(variable: Value, pins: list[Value]) -> set[Value]:
    return {each for each in variable.users() if each not in pins and not _is_lifetime_marker(each)}


def _may_be_misused(variable: Value, uses: set[Value], starts: list[Value]) -> bool:
    type_ = variable.allocated_type
    has_array = any(each.kind == TypeKind.ARRAY for each in (type_, *_parts_of(type_)))
    if has_array or variable.operand(0).integer != 1:
        return True
    setting = {each for each in uses if _sets(each, variable, type_)}
    return may_come_first(uses - setting, setting, starts)


def _parts_of(type_: Type) -> Iterator[Type]:
    inner = type_.fields if type_.kind == TypeKind.STRUCT else filter(None, [type_.array_element])
    for part in inner:
        yield part
        yield from _parts_of(part)


def _sets(user: Value, address: Value, type_: Type, depth: int = 0) -> bool:
    """Whether it gives all of the variable a value, before it reads any."""
    if user.opcode == Opcode.STORE:
        return user.operand(1) == address and user.operand(0).type == type_
    if not user.is_call or user.arguments.count(address) != 1:
        return False
    name, position = user.callee_name, user.arguments.index(address)
    if (
        name.startswith("llvm.mem")
        or _CONSTRUCTOR.match(name)
        or user.argument_has(position, "sret")
    ):
        return position == 0
    callee = user.callee
    if (
        not name
        or callee.is_declaration
        or depth > _DEEPEST_CALL
        or position >= len(callee.parameters)
    ):
        return False
    parameter = callee.parameters[position]
    setting = {each for each in parameter.users() if _sets(each, parameter, type_, depth + 1)}
    others = {*parameter.users(), *returns_of(callee)} - setting
    return bool(setting) and not may_come_first(others, setting, [callee.blocks()[0].first])


def _copied_to(variable: Value) -> Iterator[Value]:
    for use in ledgers.uses_of(variable):
        if use.opcode == Opcode.LOAD:
            stores = [each for each in use.users() if each.opcode == Opcode.STORE]
            yield from (each.operand(1).base for each in stores if each.operand(0) == use)
        elif is_copy(use):
            yield use.operand(0).base


def _is_lifetime_marker(user: Value, which: str = "") -> bool:
    return user.opcode == Opcode.CALL and user.callee_name.startswith(f"llvm.lifetime.{which}")


def _lifetime_markers(variable: Value, which: str) -> list[Value]:
    return [each for each in variable.users() if _is_lifetime_marker(each, which)]


def _name_blocks(hooks: Hooks, instructions: list[Value], declared: dict[Value, Declared]) -> None:
    """Flang allocates a private array, at its declaration's place. So does `allocate` in C."""
    by_place = {each.location: each for each in declared.values()}
    for call in instructions:
        if call.opcode != Opcode.CALL or call.callee_name not in ALLOCATORS:
            continue
        found = None
        if call.name.endswith(".void.addr"):
            found = declared.get(call) or Declared(call.name.partition(".")[0], call.line)
        elif call.block.value.name.startswith("omp.private.init"):
            found = by_place.get(call.location, Declared("", 0))
        if found is not None:
            hooks.builder.after(call)
            hooks.call("name_block", call, describe(hooks.module, found.name, found.line, None))


def check_pinned(hooks: Hooks) -> bool:
    """Replace the pins by checks, and say whether there were any."""
    pins: dict[Value, list[Value]] = {}
    for call in hooks.module.calls_to(_PIN):
        pins.setdefault(call.operand(0), []).append(call)
    kept = ledgers.Ledgers(hooks)
    for variable, starts in pins.items():
        if variable.opcode != Opcode.ALLOCA:
            continue
        count = variable.operand(0).integer
        size = (count or 0) * hooks.module.size_of(variable.allocated_type)
        if 0 < size <= _LARGEST_WITH_LEDGER and ledgers.sees_all_uses(variable, starts):
            kept.open(variable, size, starts)
        elif _may_be_misused(variable, _uses_beside(variable, starts), starts):
            _relocate(hooks, variable, starts)
    for call in hooks.module.calls_to(_PIN):
        call.erase()
    kept.check_accesses()
    return bool(pins)


def _relocate(hooks: Hooks, variable: Value, starts: list[Value]) -> None:
    """The function holds the storage until it returns, or until it comes to this place again."""
    builder, module = hooks.builder, hooks.module
    entry = variable.function.blocks()[0]
    held = builder.before(entry.first).alloca(module.pointer_type, 1, "tofrom.held")
    builder.before(after_allocas(entry.first)).store(module.null, held)

    def give_back() -> None:
        hooks.call("give_back_local", builder.load(module.pointer_type, held))

    builder.before(_first_after(variable))
    if variable.block != entry:
        give_back()
    element_size = module.i64(module.size_of(variable.allocated_type))
    size = builder.multiply(builder.to_size(variable.operand(0), signed=False), element_size)
    arguments = [starts[0].operand(1), size, module.i64(variable.alignment)]
    storage = hooks.call("take_local", *arguments, result=module.pointer_type)
    module.add_attribute(storage.callee, "noalias", parameter=-1)
    builder.store(storage, held)
    for start in starts:
        builder.before(start)
        hooks.call("begin_local", storage, size)
    for end in returns_of(variable.function):
        builder.before(end)
        give_back()
    for marker in _lifetime_markers(variable, ""):
        marker.erase()
    variable.replace_with(storage)
    variable.erase()


def _first_after(variable: Value) -> Value:
    """The first place for a call, after the stores that clear what the function holds."""
    place = after_allocas(variable.next)
    while place.opcode == Opcode.STORE and place.operand(1).name.startswith("tofrom.held"):
        place = place.next
    return place
