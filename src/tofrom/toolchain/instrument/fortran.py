"""Hooks at calls to Flang's runtime. docs/checker.md lists the entry points that have none."""

import re
from collections.abc import Callable
from functools import partial

from tofrom.toolchain.instrument.site import Site
from tofrom.toolchain.ir.enumerations import Opcode

_Action = Callable[[Site], None]


def action_for(name: str) -> _Action | None:
    """`name` is the entry point's, without `_FortranA`."""
    return next((action for pattern, action in _FORTRAN if re.fullmatch(pattern, name)), None)


def _reduces(site: Site, arrays: tuple[int, ...]) -> None:
    for index in arrays:
        site.before().hook("load_array", site.pointer(index))


def _selects(site: Site, array: int, mask: int) -> None:
    site.before().hook("load_masked", site.pointer(array), site.pointer(mask))


def _moves(site: Site, array: int = 1) -> None:
    """Undefined elements may be moved about, as long as nothing computes with them."""
    site.before().hook("output_array", site.pointer(array))


def _moves_first(site: Site) -> None:
    site.after().hook("output_first", site.pointer(1), site.pointer(0))


def _shifts_vector(site: Site) -> None:
    site.before().hook("output_shifted", site.pointer(1), site.number(2), site.module.i64(1))


def _shifts(site: Site) -> None:
    site.before().hook("output_shifted_by", site.pointer(1), site.pointer(2), site.number(4))


def _copies_out(site: Site) -> None:
    """The call frees the temporary. Without a variable it copies nothing."""
    site.before().hook("assign_array", site.pointer(0), site.pointer(1))


def _passes_group(site: Site, hook: str) -> None:
    site.after().hook(hook, site.pointer(1))


def _outputs_string(site: Site) -> None:
    site.before().hook("output", site.pointer(1), site.number(2))


def _transfers_derived(site: Site, action: _Action) -> None:
    """With a table of procedures, the program's own code does the transfer."""
    if site.pointer(2) == site.module.null:
        action(site)


def _assigns(site: Site) -> None:
    site.after().hook("assign_array", site.pointer(0), site.pointer(1))


def _fills_array(site: Site) -> None:
    site.after().hook("store_array", site.pointer(0))


def _multiplies_into(site: Site) -> None:
    _reduces(site, (1, 2))
    _fills_array(site)


def _outputs_array(site: Site) -> None:
    statement = site.pointer(0)
    formatted = statement.opcode == Opcode.CALL and "Unformatted" not in statement.callee_name
    site.before().hook("load_array" if formatted else "output_array", site.pointer(1))


def _inputs_array(site: Site) -> None:
    site.after().hook("store_array", site.if_result_exceeds(0, site.pointer(1)))


def _inputs_scalar(site: Site, size: int | None = None) -> None:
    count = site.after().module.i64(size) if size else site.after().number(2)
    site.hook("store", site.pointer(1), site.if_result_exceeds(0, count))


_TYPED = r"(Integer|Unsigned|Real)\d+"
_FORTRAN: list[tuple[str, _Action]] = [
    (r"Assign(Temporary|Polymorphic|ExplicitLengthCharacter)?", _assigns),
    (r"CopyInAssign|ShallowCopy(Direct)?|(Allocatable|Pointer)AllocateSource", _assigns),
    (r"CopyOutAssign", _copies_out),
    (
        rf"(Sum|Product|Maxval|Minval|IAll|IAny|IParity)({_TYPED}|\d+)",
        partial(_selects, array=0, mask=4),
    ),
    (r"Cpp(Sum|Product)Complex\d+", partial(_selects, array=1, mask=5)),
    (r"(Sum|Product|Maxval|Minval|IAll|IAny|IParity)Dim", partial(_selects, array=1, mask=5)),
    (rf"(Max|Min)loc({_TYPED}|Character)", partial(_selects, array=1, mask=5)),
    (r"(Max|Min)locDim", partial(_selects, array=1, mask=6)),
    (r"(Max|Min)valCharacter", partial(_selects, array=1, mask=4)),
    (r"Pack", partial(_selects, array=1, mask=2)),
    (r"Unpack", partial(_reduces, arrays=(2,))),
    (r"All|Any|Parity|Count|Norm2_\d+", partial(_reduces, arrays=(0,))),
    (r"(All|Any|Parity|Count|Norm2)Dim", partial(_reduces, arrays=(1,))),
    (r"Cshift(Vector)?|Spread|Transpose|PushArrayConstructorValue", _moves),
    (r"Reshape|Transfer(Size)?", _moves_first),
    (r"EoshiftVector", _shifts_vector),
    (r"Eoshift", _shifts),
    (r"DotProductLogical", partial(_reduces, arrays=(0, 1))),
    (rf"DotProduct{_TYPED}", partial(_reduces, arrays=(0, 1))),
    (r"CppDotProductComplex\d+", partial(_reduces, arrays=(1, 2))),
    (r"Matmul(Transpose)?Direct\w+", _multiplies_into),
    (r"Matmul\w+", partial(_reduces, arrays=(1, 2))),
    (r"RandomNumber", _fills_array),
    (r"ioOutputDescriptor", _outputs_array),
    (r"ioOutputAscii", _outputs_string),
    (r"ioOutputNamelist", partial(_passes_group, hook="output_namelist")),
    (r"ioInputNamelist", partial(_passes_group, hook="input_namelist")),
    (r"ioOutputDerivedType", partial(_transfers_derived, action=_moves)),
    (r"ioInputDerivedType", partial(_transfers_derived, action=_inputs_array)),
    (r"ioInputDescriptor", _inputs_array),
    (r"ioInput(Integer|Ascii)", _inputs_scalar),
    (r"ioInputLogical", partial(_inputs_scalar, size=1)),
    (r"ioInputReal32", partial(_inputs_scalar, size=4)),
    (r"ioInput(Real64|Complex32)", partial(_inputs_scalar, size=8)),
    (r"ioInputComplex64", partial(_inputs_scalar, size=16)),
]
