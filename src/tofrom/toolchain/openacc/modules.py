"""Fortran's `openacc` module and `openacc_lib.h`, and the calls which stand for directives."""

from collections.abc import Iterator
from pathlib import Path

from tofrom.abi import openacc as abi
from tofrom.toolchain.fortran_modules import compile_in
from tofrom.toolchain.llvm import Llvm
from tofrom.toolchain.openacc.calls import CALLS_MODULE
from tofrom.toolchain.openacc.flags import VERSION
from tofrom.toolchain.openacc.plainer import ATTACHING

# Each dummy argument has the standard's name, and one type wherever it appears.
_INTEGERS = "dev_type dev_num property wait_arg async_arg dev_num_dest dev_num_src"
_HOST_DATA = "data_arg data_host_src data_host_dest data_arg_dest data_arg_src"
_TYPES = {
    **dict.fromkeys(_INTEGERS.split(), "integer(c_int), value"),
    **dict.fromkeys(_HOST_DATA.split(), "type(*), dimension(*)"),
    **dict.fromkeys(("data_dev", "data_dev_dest", "data_dev_src"), "type(c_ptr), value"),
    "bytes": "integer(c_size_t), value",
}
_COPIES = {
    "memcpy_to_device": "data_dev_dest data_host_src bytes",
    "memcpy_from_device": "data_host_dest data_dev_src bytes",
    "memcpy_device": "data_dev_dest data_dev_src bytes",
    "memcpy_d2d": "data_arg_dest data_arg_src bytes dev_num_dest dev_num_src",
}
# The routines that C has in the same form, by the types of their results.
_AS_IN_C = {
    "": {
        **dict.fromkeys(("set_device_type", "init", "shutdown"), "dev_type"),
        **dict.fromkeys(("set_device_num", "init_device", "shutdown_device"), "dev_num dev_type"),
        "wait": "wait_arg",
        "wait_device": "wait_arg dev_num",
        "async_wait": "wait_arg",
        "wait_async": "wait_arg async_arg",
        "wait_device_async": "wait_arg async_arg dev_num",
        "wait_all": "",
        "async_wait_all": "",
        "wait_all_device": "dev_num",
        "wait_all_async": "async_arg",
        "wait_all_device_async": "async_arg dev_num",
        "set_default_async": "async_arg",
        "free": "data_dev",
        "map_data": "data_arg data_dev bytes",
        "unmap_data": "data_arg",
        **_COPIES,
        **{f"{name}_async": f"{dummies} async_arg" for name, dummies in _COPIES.items()},
    },
    "integer(c_int)": {
        "get_num_devices": "dev_type",
        "get_device_num": "dev_type",
        "get_device_type": "",
        "get_default_async": "",
    },
    "integer(c_size_t)": {"get_property": "dev_num dev_type property"},
    "logical(4)": {
        "async_test": "wait_arg",
        "async_test_device": "wait_arg dev_num",
        "async_test_all": "",
        "async_test_all_device": "dev_num",
        "on_device": "dev_type",
    },
    "type(c_ptr)": {"malloc": "bytes", "deviceptr": "data_arg", "hostptr": "data_dev"},
}
_QUEUED = "copyin create copyout copyout_finalize delete delete_finalize update_device update_self"
_OLD_NAMES = "pcopyin present_or_copyin pcreate present_or_create"
_ANYTHING = "class(*), dimension(..), optional, intent(in)"
_LITERAL = "integer(4), intent(in)"


def build(folder: Path, llvm: Llvm) -> None:
    path, declarations = folder / "openacc.f90", list(_openacc())
    # A fixed-form source may include this, and then we print its lines back in that form.
    indented = (each if each.startswith("!") else " " * 6 + each for each in declarations)
    (folder / "openacc_lib.h").write_text("\n".join(["!dir$ free", *indented, ""]))
    path.write_text("\n".join(["module openacc", *declarations, "end module", *_calls(), ""]))
    compile_in(folder, llvm, [path])


def _interface(name: str, dummies: dict[str, str], result: str = "", suffix: str = "") -> list[str]:
    kind = "function" if result else "subroutine"
    lines = [f"{kind} {name}({', '.join(dummies)}) {suffix}", "use, intrinsic :: iso_c_binding"]
    for dummy, type_ in dummies.items():
        lines.append(f"{type_} :: {dummy}")
        lines += [f"!dir$ ignore_tkr(r) {dummy}"] * type_.startswith("type(*)")
    return [*lines, *[f"{result} :: {name}"] * bool(result), f"end {kind}"]


def _openacc() -> Iterator[str]:
    constants = {
        **{f"acc_device_{name}": value for name, value in abi.DEVICE_TYPES.items()},
        **{f"acc_property_{name}": value for name, value in abi.PROPERTIES.items()},
        "acc_async_noval": abi.ASYNC_NOVAL,
        "acc_async_sync": abi.ASYNC_SYNC,
        "acc_async_default": abi.ASYNC_DEFAULT,
        "openacc_version": VERSION,
        "acc_device_kind": 4,
        "acc_handle_kind": 4,
        "acc_device_property_kind": 4,
        "acc_device_property": 4,
    }
    yield from (f"integer, parameter :: {name} = {value}" for name, value in constants.items())
    yield "interface"
    for result, routines in _AS_IN_C.items():
        for name, dummies in routines.items():
            types = {each: _TYPES[each] for each in dummies.split()}
            yield from _interface(f"acc_{name}", types, result, "bind(c)")
    data = {"data_arg": "class(*), dimension(..)", "bytes": _ANYTHING}
    for name in f"{_QUEUED} {_OLD_NAMES}".split():
        yield from _interface(f"acc_{name}", data)
    for name in _QUEUED.split():
        yield from _interface(f"acc_{name}_async", data | {"async_arg": _ANYTHING})
    for name in ATTACHING:
        pointer = {"ptr_addr": _ANYTHING}
        yield from _interface(name, pointer)
        yield from _interface(f"{name}_async", pointer | {"async_arg": _ANYTHING})
    yield from _interface("acc_is_present", data, "logical(4)")
    numbers = dict.fromkeys(("dev_num", "dev_type", "property"), "integer(c_int), intent(in)")
    yield from _interface("acc_get_property_string", numbers | {"string": "character(*)"})
    queues = {"count": _LITERAL, "wait_arg": f"{_LITERAL}, dimension(*)"}
    yield from _interface("acc_wait_any", queues, "integer(4)")
    yield from _interface("acc_wait_any_device", queues | {"dev_num": _LITERAL}, "integer(4)")
    yield "end interface"


def _calls() -> Iterator[str]:
    yield from (f"module {CALLS_MODULE}", "interface")
    for name in ("number", "data"):
        yield from _interface(f"tofrom_acc_{name}", {"operand": _ANYTHING})
    yield from _interface(
        "tofrom_acc_start", {"text": "character(*), intent(in)", "count": _LITERAL}
    )
    yield from _interface("tofrom_acc_finish", {"line": _LITERAL})
    for name in ("device", "is_workers_turn"):
        yield from _interface(f"tofrom_acc_{name}", {}, "integer(4)", "bind(c)")
    yield from ("end interface", "end module")
