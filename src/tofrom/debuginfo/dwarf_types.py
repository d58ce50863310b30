"""Reading layouts from DWARF types."""

import functools

from elftools.dwarf.die import DIE

from tofrom.debuginfo.attributes import constant, name_of, referred
from tofrom.debuginfo.layouts import (
    Array,
    Dimension,
    Layout,
    Member,
    Pointer,
    Scalar,
    Struct,
    array_of,
)
from tofrom.debuginfo.units import STRUCT_TAGS, Program

_POINTER_SIZE = 8
_ALIAS_TAGS = frozenset(
    f"DW_TAG_{tag}"
    for tag in ("typedef", "const_type", "volatile_type", "restrict_type", "atomic_type")
)
_REFERENCE_TAGS = ("DW_TAG_reference_type", "DW_TAG_rvalue_reference_type")


def layout_of(program: Program, owner: DIE) -> Layout:
    """The layout of a variable's or member's type, or of an array's or pointer's target."""
    entry = referred(owner, "DW_AT_type")
    return Scalar(0) if entry is None else _read(program, entry)


@functools.lru_cache(maxsize=4096)
def _read(program: Program, entry: DIE) -> Layout:
    if entry.tag in _ALIAS_TAGS:
        return layout_of(program, entry)
    if entry.tag == "DW_TAG_pointer_type" or entry.tag in _REFERENCE_TAGS:
        target = functools.partial(layout_of, program, entry)
        # Fortran's scalar pointers are followed with no sign of it in the source, like references.
        implicit = entry.tag in _REFERENCE_TAGS or program.unit_of(entry).fortran
        return Pointer(_POINTER_SIZE, target, implicit)
    if entry.tag == "DW_TAG_array_type":
        return _array(program, entry)
    if entry.tag in STRUCT_TAGS:
        return _struct(program, entry)
    return Scalar(constant(entry, "DW_AT_byte_size") or 0)


def _array(program: Program, entry: DIE) -> Layout:
    fortran = program.unit_of(entry).fortran
    dimensions = [
        _dimension(subrange, default_lower=1 if fortran else 0)
        for subrange in entry.iter_children()
        if subrange.tag == "DW_TAG_subrange_type"
    ]
    if fortran:
        dimensions.reverse()
    described = "DW_AT_data_location" in entry.attributes
    return array_of(layout_of(program, entry), dimensions or [Dimension(None, None)], described)


def _dimension(subrange: DIE, default_lower: int) -> Dimension:
    lower = constant(subrange, "DW_AT_lower_bound", default_lower)
    upper = constant(subrange, "DW_AT_upper_bound")
    extent = None if lower is None or upper is None else upper - lower + 1
    return Dimension(lower, constant(subrange, "DW_AT_count", extent))


def _struct(program: Program, entry: DIE) -> Layout:
    if "DW_AT_declaration" in entry.attributes:
        definition = referred(entry, "DW_AT_signature") or program.definition_of(entry)
        return Scalar(0) if definition is None else _read(program, definition)
    size = constant(entry, "DW_AT_byte_size") or 0
    if program.unit_of(entry).fortran:  # Flang 22 leaves out the padding after the last component
        alignments = (constant(child, "DW_AT_alignment") or 1 for child in entry.iter_children())
        size += -size % max(alignments, default=1)
    members = [member for child in entry.iter_children() if (member := _member(program, child))]
    return Struct(size, tuple(_with_size(member, members, size) for member in members))


def _member(program: Program, entry: DIE) -> Member | None:
    if entry.tag not in ("DW_TAG_member", "DW_TAG_inheritance"):
        return None
    offset = constant(entry, "DW_AT_data_member_location", 0)
    if offset is None or "DW_AT_declaration" in entry.attributes:  # a virtual base, or static
        return None
    layout = layout_of(program, entry)
    first_bit = constant(entry, "DW_AT_data_bit_offset")
    if first_bit is None:
        return Member(name_of(entry), offset, layout.size, layout)
    size = (first_bit % 8 + (constant(entry, "DW_AT_bit_size") or 0) + 7) // 8
    return Member(name_of(entry), first_bit // 8, size, Scalar(size))


def _with_size(member: Member, members: list[Member], struct_size: int) -> Member:
    """DWARF gives no size for a descriptor, which reaches to whatever comes next."""
    layout = member.layout
    if (isinstance(layout, Array) and layout.described) or (
        isinstance(layout, Pointer) and layout.implicit
    ):
        following = (other.offset for other in members if other.offset > member.offset)
        return member._replace(size=min(following, default=struct_size) - member.offset)
    return member
