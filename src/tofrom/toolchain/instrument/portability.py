"""Hooks where a kernel does what a GPU could not. See native/device/portability.c."""

import re

from tofrom.toolchain.instrument.hooks import Hooks
from tofrom.toolchain.ir.enumerations import Linkage, Opcode, ValueKind
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value

# NVIDIA's limit on one thread's local memory.
LARGEST_FRAME = 512 << 10

_MATHEMATICS = (
    r"a?(sin|cos|tan)(h|pi)?|atan2|sincos(pi)?|exp(2|10|m1)?|log(2|10|1p|b)?|pow|r?(sqrt|cbrt)"
    r"|hypot|fmod|erfc?|[lt]gamma|l?l?(round|rint)|roundeven|nearbyint|floor|ceil|trunc|fabs|fdim"
    r"|fm(a|ax|in)|frexp|ldexp|modf|scalbl?n|ilogb|copysign|next(after|toward)|rem(ainder|quo)|nan"
    r"|[jy][01n]|finite|isinf|isnan|signbit|abs|arg|proj"
)
# What a GPU's runtime, its mathematics library or LLVM's C library for GPUs provides.
_PORTABLE = re.compile(
    rf"(__)?c?({_MATHEMATICS})[flq]?$|l?l?(abs|div)$|llvm\.|__kmpc_|ompx?_|(__)?tofrom|_Fortran"
    r"|llvm_omp_|acc_"
    r"|(m|c|re|aligned_)alloc$|posix_memalign$|free$|_Z(n[wa]|d[la])|mem[a-z]+$|bcmp$|str[a-z]+$"
    r"|v?(s|sn|f)?printf$|f?put(s|c|char)$|fflush$|fwrite$|abort$|exit$|s?rand$|clock$|ato[ifl]$"
    r"|(is|to)[a-z]+$|qsort$|bsearch$|__"
)

_ONCE = """
define void @tofrom.once(ptr %flag, ptr %hook, ptr %name, ptr %value) alwaysinline {
  %told = load i8, ptr %flag
  %is_new = icmp eq i8 %told, 0
  br i1 %is_new, label %tell, label %done
tell:
  store i8 1, ptr %flag
  notail call void %hook(ptr %name, ptr %value) nomerge nounwind
  br label %done
done:
  ret void
}
"""


def is_portable(function: str) -> bool:
    return bool(_PORTABLE.match(function))


def large_frames(module: Module, functions: list[Value]) -> dict[Value, int]:
    """Their sizes, as they are before our own checks change the variables."""
    sizes = {
        function: sum(
            _own_bytes(module, each)
            for each in function.blocks()[0].instructions()
            if each.opcode == Opcode.ALLOCA
        )
        for function in functions
    }
    return {function: size for function, size in sizes.items() if size > LARGEST_FRAME}


def add_hooks(hooks: Hooks, functions: list[Value], frames: dict[Value, int]) -> None:
    module, checked = hooks.module, set(functions)
    for callee in module.functions():
        if callee.is_declaration and not is_portable(callee.name):
            calls = [call for call in callee.calls() if call.function in checked]
            name = module.string(callee.name) if calls else module.null
            for call in calls:
                _once(hooks, call, "external_call", name, callee)
    for function, size in frames.items():
        entry = function.blocks()[0].instructions()
        last = max(
            (at for at, each in enumerate(entry) if each.opcode == Opcode.ALLOCA), default=-1
        )
        place = next((each for each in entry[last + 1 :] if each.line), entry[-1])
        value = hooks.builder.cast(Opcode.INTEGER_TO_POINTER, module.i64(size), module.pointer_type)
        _once(hooks, place, "large_frame", module.null, value)


def _own_bytes(module: Module, variable: Value) -> int:
    """A GPU keeps a variable that other threads can reach on its heap."""
    size = module.size_of(variable.allocated_type) * (variable.operand(0).integer or 0)
    is_handed_on = size > 1024 and any(
        (user.opcode == Opcode.STORE and user.operand(0) == variable)
        or (user.is_call and any(each.kind == ValueKind.FUNCTION for each in user.arguments))
        for user in variable.users()
    )
    return 0 if is_handed_on else size


def _once(hooks: Hooks, before: Value, hook: str, name: Value, value: Value) -> None:
    module = hooks.module
    if not module.function("tofrom.once"):
        module.link_text(_ONCE)
        module.function("tofrom.once").set_linkage(Linkage.INTERNAL)
    function = module.function(f"__tofrom_{hook}") or hooks.declare(
        f"__tofrom_{hook}", [module.pointer_type] * 2
    )
    flag = module.add_global("tofrom.told", module.integer_type(8).constant(0), Linkage.PRIVATE)
    hooks.builder.before(before).call(module.function("tofrom.once"), [flag, function, name, value])
