"""Giving a parallel region in the middle of a Fortran kernel all of its team's threads.

Clang prepares such a kernel for a GPU: only the main thread runs the code between the regions, what
it shares lies where the others can reach it, and each region has a wrapper for them to call. Flang
does none of that. It either leaves the region to one thread, or lets every thread run all the code.
"""

from tofrom.toolchain.ir.builder import Builder
from tofrom.toolchain.ir.enumerations import Linkage, Opcode, ValueKind
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.queries import is_copy
from tofrom.toolchain.ir.values import Value
from tofrom.toolchain.nvptx import regions
from tofrom.toolchain.nvptx.reach import Reach

_WRAPPER = """
declare void @__kmpc_get_shared_variables(ptr)
declare void @tofrom.body(ptr, ptr)
declare void @tofrom.caller(ptr, ptr, ptr) convergent
define void @tofrom.new_wrapper(i16 zeroext %level, i32 %number) convergent {
  %thread = alloca i32
  %place = alloca ptr
  store i32 %number, ptr %thread
  call void @__kmpc_get_shared_variables(ptr %place)
  %arguments = load ptr, ptr %place
  call void @tofrom.caller(ptr @tofrom.body, ptr %thread, ptr %arguments) convergent
  ret void
}
"""


def prepare(builder: Builder) -> None:
    module = builder.module
    forks = module.calls_to(regions.FORK)
    bodies = {each.operand(regions.BODY) for each in forks}
    bare = [each for each in forks if each.operand(regions.WRAPPER).kind != ValueKind.FUNCTION]
    if not bare:
        return
    reach, done = Reach(module), set[Value]()
    for start in module.calls_to(regions.START):
        sequential = reach.of([start.function], left_out=bodies) - bodies
        own = [each for each in bare if each.function in sequential]
        if regions.mode_of(start) == regions.SPMD:
            _meet_before(builder, [each for each in own if each.function == start.function])
            continue
        homes = {each.function for each in own}
        leading = {each for each in sequential if reach.of([each], left_out=bodies) & homes}
        if own and _share_locals(builder, leading - done):
            done |= leading
            for function in leading:
                _let_parameters_escape(function)
            _make_generic(module, start)
            for fork in own:
                fork.set_operand(regions.WRAPPER, _wrapper_of(module, fork.operand(regions.BODY)))


def _meet_before(builder: Builder, forks: list[Value]) -> None:
    """Flang lets all threads run code that only reads. None may still be reading in the region."""
    module = builder.module
    for fork in forks:
        arguments = fork.arguments[:2]
        barrier = module.declare(
            "__kmpc_barrier_simple_spmd", module.void_type, [each.type for each in arguments]
        )
        module.add_attribute(barrier, "convergent")
        builder.before(fork).call(barrier, arguments)


def _share_locals(builder: Builder, functions: set[Value]) -> bool:
    """False, with nothing changed, if the size of a shared one is not a constant."""
    shared = {
        function: [
            each
            for each in function.instructions()
            if each.opcode == Opcode.ALLOCA and _escapes(each)
        ]
        for function in sorted(functions, key=lambda each: each.name)
    }
    if any(each.operand(0).integer is None for found in shared.values() for each in found):
        return False
    for function, variables in shared.items():
        _move_to_team(builder, function, variables)
    return True


def _let_parameters_escape(function: Value) -> None:
    """Flang says that a procedure keeps its arguments to itself, though its region gets them."""
    for index in range(len(function.parameters)):
        function.remove_attribute("captures", index)


def _escapes(address: Value) -> bool:
    """The runtime copies the list of a region's arguments by itself."""
    for user in address.users():
        if user.opcode in (Opcode.ELEMENT_POINTER, *Opcode.CASTS):
            if user.opcode == Opcode.POINTER_TO_INTEGER or _escapes(user):
                return True
        elif user.opcode == Opcode.STORE:
            if user.operand(0) == address:
                return True
        elif not (user.opcode == Opcode.LOAD or is_copy(user) or _is_fork(user)):
            return True
    return False


def _is_fork(instruction: Value) -> bool:
    return instruction.is_call and instruction.callee_name == regions.FORK


def _move_to_team(builder: Builder, function: Value, variables: list[Value]) -> None:
    module = builder.module
    take = module.declare("__kmpc_alloc_shared", module.pointer_type, [module.size_type])
    give_back = module.declare(
        "__kmpc_free_shared", module.void_type, [module.pointer_type, module.size_type]
    )
    first, ends = _main_threads_part(builder, function)
    taken = []
    for variable in variables:
        size = module.i64(
            module.size_of(variable.allocated_type) * (variable.operand(0).integer or 0)
        )
        taken.append([builder.before(first).call(take, [size]), size])
        variable.replace_with(taken[-1][0])
    for variable in variables:
        variable.erase()
    for end in ends:
        for arguments in reversed(taken):
            builder.before(end).call(give_back, arguments)


def _main_threads_part(builder: Builder, function: Value) -> tuple[Value, list[Value]]:
    """Its first and its last instructions. A kernel stores its parameters before that part."""
    code = function.instructions()
    start = next(
        (each for each in code if each.is_call and each.callee_name == regions.START), None
    )
    if start is None:
        first = next(each for each in code if each.opcode != Opcode.ALLOCA)
        return first, [each for each in code if each.opcode == Opcode.RETURN]
    first = start.block.successors[0].first
    early = [
        each
        for each in code[: code.index(start)]
        if each.opcode not in (Opcode.ALLOCA, *Opcode.CASTS)
    ]
    for instruction in early:
        builder.before(first).move_here(instruction)
    ends = [each for each in code if each.is_call and each.callee_name == "__kmpc_target_deinit"]
    return (*early, first)[0], ends


def _make_generic(module: Module, start: Value) -> None:
    environment = start.operand(0).base
    configuration, *others = environment.initializer.operands
    fields = configuration.operands
    fields[regions.MODE] = fields[regions.MODE].type.constant(regions.GENERIC)
    module.with_initializer(environment, module.struct([module.struct(fields), *others]))


def _wrapper_of(module: Module, body: Value) -> Value:
    # The optimiser may fit this caller to the bodies that it sees, so later ones get another.
    caller = regions.caller_of(module, body, "call_in_wrapper")
    module.link_text(_WRAPPER)
    for name, real in (("body", body), ("caller", caller)):
        module.function(f"tofrom.{name}").replace_with(real)
    wrapper = module.function("tofrom.new_wrapper")
    wrapper.rename(f"{body.name}_wrapper")
    wrapper.set_linkage(Linkage.INTERNAL)
    return wrapper
