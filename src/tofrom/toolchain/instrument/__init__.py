"""Adding the access checks of native/instrumentation.h to one side of one source file.

The order matters. What the source means is settled on the front end's own IR. Inlining and SROA
then remove most local variables without moving any other access. Each remaining access gets a
marker call, which keeps its place while the optimiser tidies the loops, so a load that LLVM
hoists or speculates is never checked. Last, markers become range tests and inline tests.
"""

import contextlib
import re

from tofrom.native.layout import CHECKED_SUFFIX
from tofrom.toolchain.instrument import (
    accesses,
    ledgers,
    libraries,
    loop_helpers,
    own_moves,
    own_variables,
    padding,
    pieces,
    portability,
    reads,
    scalars,
    stack,
)
from tofrom.toolchain.instrument.hooks import Hooks
from tofrom.toolchain.instrument.markers import Markers
from tofrom.toolchain.instrument.pins import copies_pinned
from tofrom.toolchain.instrument.speed import speed_up
from tofrom.toolchain.instrument.traced import Tracer
from tofrom.toolchain.ir.builder import Builder
from tofrom.toolchain.ir.enumerations import Linkage, Opcode
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value
from tofrom.toolchain.side import KERNEL_PREFIX, Side, WrittenScalars

_INLINE = "function(sroa),cgscc(inline,function(sroa)),globaldce"
_TIDY_LOOPS = (
    "function(lower-expect,simplifycfg,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,"
    "loop-mssa(licm,loop-rotate,licm,indvars),instcombine<no-verify-fixpoint>,simplifycfg,"
    "loop-simplify,lcssa)"
)
# Mappers run inside the runtime, and read only what a map clause names.
_UNCHECKED = re.compile(r"\.omp_mapper\.|\.omp_task_privates_map\.|tofrom\.")
_FREES = re.compile(r"(free|realloc|omp_free)$|_Zd[la]Pv")
_MAY_WAIT_FOR_EVER = ("__kmpc_barrier", "omp_set_lock", "omp_set_nest_lock")
_SCHEDULERS = re.compile(r"__kmpc_(dist_)?(for_static_init|dispatch_next)_")


def instrument(module: Module, side: Side, written: WrittenScalars) -> None:
    """`written` is what `scalars.flag_writes` found on the device side of the same file."""
    with contextlib.closing(Builder(module)) as builder:
        hooks = Hooks(builder)
        markers = Markers(hooks)
        _interpret_source(hooks, side, written)
        if side.optimized:
            _prepare_for_inlining(module, side)
            with copies_pinned(hooks, [] if side.fortran else _checked_functions(module)):
                module.run_passes(_INLINE)
        frames = portability.large_frames(module, _checked_functions(module) if side.device else [])
        if side.device:
            padding.pad_globals(module)
            if own_variables.check_pinned(hooks) and side.optimized:
                module.run_passes("function(sroa)")
            own_moves.count_as_copies(module)
        tracer, copied = Tracer(markers, side), pieces.Pieces(markers, side)
        for function in _checked_functions(module):
            frame = stack.Frame(function, module, side)
            copied.check(function, frame)
            accesses.mark(frame, markers, side)
            if side.device:
                tracer.examine(function, frame)
            frame.announce(markers)
        tracer.mark_kernels()
        if side.device:
            _mark_kernels_as_checked(module)
            scalars.mark_shared(markers)
        if side.optimized:
            module.run_passes(_TIDY_LOOPS)
            loop_helpers.define_helpers(module)
            _speed_up(markers, side)
        if side.device:
            portability.add_hooks(hooks, _checked_functions(module), frames)
            ledgers.define_require(module)
        pieces.define_helpers(module)
        markers.define()


def _interpret_source(hooks: Hooks, side: Side, written: WrittenScalars) -> None:
    for function in _checked_functions(hooks.module):
        reads.tag(hooks.module, function, side)
        if side.device:
            own_variables.pin(hooks, function, side)
    freeing = [each.name for each in hooks.module.functions() if _FREES.match(each.name)]
    for name in _MAY_WAIT_FOR_EVER if side.device else freeing:
        for call in hooks.module.calls_to(name):
            if call.opcode == Opcode.CALL and not call.must_be_tail_call:  # findings need its line
                call.forbid_tail_call()
    if side.device and not side.fortran:
        _define_tags(hooks.module)
    if not side.device:
        scalars.announce_passed(hooks, written)
    libraries.hook_calls(hooks, on_host=not side.device)


def _mark_kernels_as_checked(module: Module) -> None:
    for function in module.definitions():
        if function.name.startswith(KERNEL_PREFIX) and function.linkage != Linkage.INTERNAL:
            module.add_global(function.name + CHECKED_SUFFIX, module.i32(1), Linkage.WEAK_ODR)


def _define_tags(module: Module) -> None:
    """Clang leaves objects such as std::piecewise_construct undefined on the device.

    They hold nothing, so the optimiser drops every use of them, unless a check needs the address.
    """
    for variable in module.globals():
        is_tag = variable.is_declaration and variable.name.startswith("_Z")
        if is_tag and variable.value_type.struct_name and module.size_of(variable.value_type) == 1:
            variable.define_as_zeros(Linkage.LINK_ONCE_ODR)


def _checked_functions(module: Module) -> list[Value]:
    return [
        function
        for function in module.definitions()
        if not _UNCHECKED.match(function.name)
        and not function.has_attribute("naked")
        and not function.has_attribute("disable_sanitizer_instrumentation")
    ]


def _prepare_for_inlining(module: Module, side: Side) -> None:
    for function in module.functions():
        if _SCHEDULERS.match(function.name):
            # Else a store to an int array might change the loop's bounds, for all LLVM knows.
            module.promise_no_capture(function)
        elif _is_fallback(function, side):
            function.remove_attribute("alwaysinline")
            module.add_attribute(function, "noinline")


def _is_fallback(function: Value, side: Side) -> bool:
    """The host's copy of a kernel seldom runs, so it is not worth compile time."""
    return not side.device and function.name.startswith(KERNEL_PREFIX)


def _speed_up(markers: Markers, side: Side) -> None:
    for function, found in markers.by_function().items():
        if not _is_fallback(function, side):
            speed_up(markers, function, found, side)
