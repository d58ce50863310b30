"""What the entry points of Flang's runtime read and write; see roles.py.

The roles end with the last parameter that has one. Most parameters are descriptors.
"""

import re

from tofrom.toolchain.instrument.roles import (
    Role,
    Roles,
    after,
    before,
    number,
    pointer,
    product,
    result_exceeds,
    stores,
)
from tofrom.toolchain.instrument.roles import ignored as _
from tofrom.toolchain.instrument.site import Site
from tofrom.toolchain.ir.enumerations import Opcode

_PREFIX = "_FortranA"
_SUCCEEDS = result_exceeds(0)

_READ = before("load_array")
# Undefined elements may be moved about, as long as nothing computes with them.
_MOVED = before("output_array")
_FILLED = after("store_array")
_PARTLY_FILLED = after("may_store_array")
_INPUT = after("store_array", when=_SUCCEEDS)


def _masked(mask: int) -> Role:
    return before("load_masked", pointer(mask))


def _text(length: int, kind: int = 1) -> Role:
    """The tail of a string is often never set, so only stale characters are reported."""
    return before("output", product(number(length), kind))


def _written_array(site: Site, position: int) -> None:
    statement = site.pointer(0)
    is_formatted = statement.opcode == Opcode.CALL and "Unformatted" not in statement.callee_name
    (_READ if is_formatted else _MOVED)(site, position)


def _unless_user_defined(role: Role) -> Role:
    """With a table of procedures, the program's own code does the transfer."""
    return lambda site, at: role(site, at) if site.pointer(at + 1) == site.module.null else None


def _characters(kind: int) -> dict[str, Roles]:
    return {
        f"CharacterCompareScalar{kind}": (_text(2, kind), _text(3, kind)),
        f"LenTrim{kind}": (_text(1, kind),),
        f"(Index|Scan|Verify){kind}": (_text(1, kind), _, _text(3, kind)),
    }


_TYPED = r"(Integer|Unsigned|Real)\d+"
_REDUCTION = "(Sum|Product|Maxval|Minval|IAll|IAny|IParity)"
_ASSIGNS = (after("assign_array", pointer(1)),)
_ENTRY_POINTS: dict[str, Roles] = {
    r"Assign(Temporary|Polymorphic|ExplicitLengthCharacter)?": _ASSIGNS,
    r"CopyInAssign|ShallowCopy(Direct)?|(Allocatable|Pointer)AllocateSource": _ASSIGNS,
    r"CopyOutAssign": (before("assign_array", pointer(1)),),  # the call frees the temporary
    # Reductions and searches
    rf"{_REDUCTION}({_TYPED}|\d+)": (_masked(4),),
    rf"Cpp(Sum|Product)Complex\d+|{_REDUCTION}Dim": (_, _masked(5)),
    rf"(Max|Min)loc({_TYPED}|Character)": (_, _masked(5)),
    r"(Max|Min)locDim": (_, _masked(6)),
    r"(Max|Min)valCharacter": (_, _masked(4)),
    r"Reduce(Integer|Unsigned|Real|Logical)\d+(Ref|Value)": (_masked(5),),
    r"(Cpp)?Reduce\w+": (_, _masked(6)),
    r"Findloc": (_, after("load_searched", pointer(6), pointer(0), 0, number(7)), _READ),
    r"FindlocDim": (_, after("load_searched", pointer(7), pointer(0), number(4), number(8)), _READ),
    r"All|Any|Parity|Count|Norm2_\d+": (_READ,),
    r"(All|Any|Parity|Count|Norm2)Dim(Real16)?": (_, _READ),
    rf"DotProduct({_TYPED}|Logical)": (_READ, _READ),
    r"Matmul(Transpose)?Direct\w+": (_FILLED, _READ, _READ),
    r"Matmul\w+|CppDotProductComplex\d+": (_, _READ, _READ),
    # Rearrangements
    r"Pack": (_, _masked(2)),
    r"Unpack": (_, before("output_unpacked", pointer(2), pointer(3)), _READ),
    r"Cshift": (_, _MOVED, _READ),
    r"CshiftVector|Spread|Transpose|PushArrayConstructorValue": (_, _MOVED),
    r"Reshape|Transfer(Size)?": (_, after("output_first", pointer(0))),
    r"EoshiftVector": (_, before("output_shifted", number(2)), _, _MOVED),
    r"Eoshift": (_, before("output_shifted_by", pointer(2), number(4)), _READ, _MOVED),
    # Characters
    r"Adjust[lr]|Trim|LenTrim|Repeat|Character(Concatenate|Max|Min)": (_, _MOVED),
    r"CharacterCompareScalar": (_MOVED, _MOVED),
    r"CharacterCompare|Index|Scan|Verify": (_, _MOVED, _MOVED),
    **{name: roles for kind in (1, 2, 4) for name, roles in _characters(kind).items()},
    # Intrinsic subroutines. The compiled code itself stores the results of the others.
    r"RandomNumber|RandomSeedSize|GetCwd|Hostnm": (_FILLED,),
    r"RandomSeedPut": (_MOVED,),
    r"RandomSeedGet": (_PARTLY_FILLED,),
    r"RandomSeed": (_FILLED, _MOVED, _PARTLY_FILLED),
    r"DateAndTime": (
        *(stores(number(1)), _, stores(number(3)), _, stores(number(5)), _),
        *(_, _, _PARTLY_FILLED),
    ),
    r"Etime": (_PARTLY_FILLED, _FILLED),
    r"GetCommand": (_FILLED, _FILLED, _PARTLY_FILLED),
    r"GetCommandArgument": (_, _FILLED, _FILLED, _PARTLY_FILLED),
    r"GetEnvVariable": (_MOVED, _FILLED, _FILLED, _, _PARTLY_FILLED),
    r"ExecuteCommandLine": (_MOVED, _, _PARTLY_FILLED, _FILLED, _PARTLY_FILLED),
    # Input and output. A write fills an internal file's record, whatever its items are.
    r"ioBeginInternalListOutput": (stores(number(1)),),
    r"ioBeginInternalFormattedOutput": (stores(number(1)), _, _text(3)),
    r"ioBeginInternalListInput|ioBeginExternalFormatted(In|Out)put": (_text(1),),
    r"ioBeginInternalFormattedInput": (_text(1), _, _text(3)),
    r"ioBeginInternalArray\w+Output": (_PARTLY_FILLED,),
    r"ioBeginInternalArray\w+Input": (before("output_record"),),
    r"ioOutputDescriptor": (_, _written_array),
    r"ioOutputAscii|ioSetFile": (_, _text(2)),
    r"ioOutputNamelist": (_, after("output_namelist")),
    r"ioInputNamelist": (_, after("input_namelist")),
    r"ioOutputDerivedType": (_, _unless_user_defined(_MOVED)),
    r"ioInputDerivedType": (_, _unless_user_defined(_INPUT)),
    r"ioInputDescriptor": (_, _INPUT),
    r"ioInput(Integer|Ascii)|ioGetNewUnit": (_, stores(number(2), _SUCCEEDS)),
    r"ioInputLogical": (_, stores(1, _SUCCEEDS)),
    r"ioInputReal32": (_, stores(4, _SUCCEEDS)),
    r"ioInput(Real64|Complex32)": (_, stores(8, _SUCCEEDS)),
    r"ioInputComplex64": (_, stores(16, _SUCCEEDS)),
    r"ioInquire(Character|Integer64)": (_, _, stores(number(3), _SUCCEEDS)),
    r"ioInquireLogical": (_, _, stores(1, _SUCCEEDS)),
}
# These extensions are ordinary procedures, which get a string's length after their arguments.
_EXTENSIONS: dict[str, Roles] = {
    "getarg_": (_, stores(number(2)), _),
    "fdate_": (stores(number(1)), _),
    "getlog_": (stores(number(1)), _),
}


def roles_for(name: str, parameter_count: int) -> Roles | None:
    if not name.startswith(_PREFIX):
        roles = _EXTENSIONS.get(name)
        return roles if roles and len(roles) == parameter_count else None
    name = name.removeprefix(_PREFIX)
    return next((roles for each, roles in _ENTRY_POINTS.items() if re.fullmatch(each, name)), None)
