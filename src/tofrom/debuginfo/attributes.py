"""Plain values from DWARF attributes."""

from elftools.dwarf.die import DIE

_CONSTANT_FORMS = frozenset(
    f"DW_FORM_{form}"
    for form in ("data1", "data2", "data4", "data8", "sdata", "udata", "implicit_const")
)


def constant(entry: DIE, attribute: str, default: int | None = None) -> int | None:
    """`default` if the attribute is absent, and None if only the running program knows it."""
    found = entry.attributes.get(attribute)
    if found is None:
        return default
    return int(found.value) if found.form in _CONSTANT_FORMS else None


def name_of(entry: DIE) -> str:
    found = entry.attributes.get("DW_AT_name")
    return "" if found is None else str(found.value.decode(errors="replace"))


def referred(entry: DIE, attribute: str) -> DIE | None:
    return entry.get_DIE_from_attribute(attribute) if attribute in entry.attributes else None
