"""The small functions that loops.py calls around a loop and in its copies. LLVM inlines them."""

from tofrom.native.layout import EVERY_ACCESS_FLAG
from tofrom.toolchain.instrument.markers import (
    LARGEST_TESTED_ANYWHERE,
    LOAD_MASK,
    STORE_MASK,
    Markers,
)
from tofrom.toolchain.ir.enumerations import Linkage
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value

_NAMES = ("test_again", "may_wait", "report_run", "extend_run")
_HELPERS = f"""
declare i1 @__tofrom_range_is_clean(i64, i64, i64, i64, i64) nounwind nomerge
declare void @__tofrom_store_range(i64, i64, i64, i64) nounwind nomerge

define i1 @tofrom.test_again(i1 %passed, i64 %first, i64 %size, i64 %mask) alwaysinline {{
  br i1 %passed, label %done, label %ask
done:
  ret i1 true
ask:
  %answer = notail call i1 @__tofrom_range_is_clean(i64 %first, i64 0, i64 1, i64 %size, i64 %mask)
  ret i1 %answer
}}

define i1 @tofrom.may_wait(
    i1 %passed, i64 %first, i64 %stride, i64 %count, i64 %size) alwaysinline {{
  %flag = load i8, ptr inttoptr (i64 {EVERY_ACCESS_FLAG} to ptr)
  %is_quiet = icmp eq i8 %flag, 0
  %is_worth_asking = and i1 %passed, %is_quiet
  br i1 %is_worth_asking, label %ask, label %done
done:
  ret i1 false
ask:
  %answer = notail call i1 @__tofrom_range_is_clean(
      i64 %first, i64 %stride, i64 %count, i64 %size, i64 {LOAD_MASK})
  ret i1 %answer
}}

define void @tofrom.report_run(ptr %first_at, ptr %next_at, i64 %stride, i64 %size) alwaysinline {{
  %first = load i64, ptr %first_at
  %is_empty = icmp eq i64 %first, 0
  br i1 %is_empty, label %done, label %report
report:
  %next = load i64, ptr %next_at
  %reach = sub i64 %next, %first
  %is_still = icmp eq i64 %stride, 0
  %step = select i1 %is_still, i64 1, i64 %stride
  %steps = sdiv i64 %reach, %step
  %count = select i1 %is_still, i64 1, i64 %steps
  notail call void @__tofrom_store_range(i64 %first, i64 %stride, i64 %count, i64 %size)
  br label %done
done:
  ret void
}}

define void @tofrom.extend_run(
    ptr %first_at, ptr %next_at, i64 %stride, i64 %size, i64 %address, i1 %is_clean) alwaysinline {{
  %next = load i64, ptr %next_at
  %follows = icmp eq i64 %address, %next
  br i1 %follows, label %extend, label %look
look:
  br i1 %is_clean, label %done, label %start
start:
  call void @tofrom.report_run(ptr %first_at, ptr %next_at, i64 %stride, i64 %size)
  store i64 %address, ptr %first_at
  br label %extend
extend:
  %later = add i64 %address, %stride
  store i64 %later, ptr %next_at
  br label %done
done:
  ret void
}}
"""


def define_helpers(module: Module) -> None:
    module.link_text(_HELPERS)
    for name in _NAMES:
        module.function(f"tofrom.{name}").set_linkage(Linkage.INTERNAL)


def _call(markers: Markers, name: str, *arguments: Value) -> Value:
    return markers.hooks.builder.call(markers.hooks.module.function(f"tofrom.{name}"), arguments)


def test_again(markers: Markers, passed: Value, first: Value, size: Value, mask: Value) -> Value:
    """An inline test fails whenever all accesses are watched, and the hook can often do better."""
    return _call(markers, "test_again", passed, first, size, mask)


def may_wait(markers: Markers, passed: Value, *span: Value) -> Value:
    """Whether `passed` holds, and the hook of these stores may be called late."""
    return _call(markers, "may_wait", passed, *span)


class Run:
    """The latest stores that one place in a loop made in consecutive iterations.

    Only a store that needs its hook starts a run, so scattered stores to clean bytes make no calls.
    """

    def __init__(self, markers: Markers, function: Value, stride: Value, size: Value) -> None:
        self._markers = markers
        self._stride = stride
        self._size = size
        builder, size_type = markers.hooks.builder, markers.hooks.module.size_type
        builder.at_start(function.blocks()[0])
        self._ends = [builder.alloca(size_type, 1, name) for name in ("first", "next")]

    def clear(self) -> None:
        for end in self._ends:
            self._markers.hooks.builder.store(self._markers.hooks.module.i64(0), end)

    def extend(self, address: Value) -> None:
        markers, size = self._markers, self._size.integer or 0
        is_clean = markers.hooks.module.integer_type(1).constant(0)
        if 0 < size <= LARGEST_TESTED_ANYWHERE:
            is_clean = markers.is_clean(address, size, STORE_MASK)
        number = markers.hooks.builder.to_size(address)
        _call(markers, "extend_run", *self._ends, self._stride, self._size, number, is_clean)

    def report(self) -> None:
        _call(self._markers, "report_run", *self._ends, self._stride, self._size)
