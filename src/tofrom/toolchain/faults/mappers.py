"""Putting the specification's default mapper in the place of those that Flang 22 makes up.

Flang's crash on nested types, map the targets of pointer components, and ignore the user's own
mappers for members. It also names none for a component, or for an object that is listed with one
of its components. We give such a row's name its derived type, and abi/components.py does the rest.
"""

import re
from collections.abc import Sequence

from tofrom.abi import marks
from tofrom.toolchain.faults import entries, rows
from tofrom.toolchain.faults.rows import Row
from tofrom.toolchain.ir.enumerations import Linkage, Opcode, TypeKind, ValueKind
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.queries import addressed_type
from tofrom.toolchain.ir.values import Type, Value

DEFAULT_SUFFIX = "_omp_default_mapper"

# The scope, the name, and the values of any kind parameters.
_TYPE_NAME = re.compile(r"(_Q.*)T([^A-Z.]+)((?:KN?\d+)*)(\.\d+)?")
_NONE = Type(0)


def repair(module: Module, *, follow_pointers: bool) -> list[Value]:
    """Returns the offload entries that it added for the user's default mappers."""
    return _Repair(module, follow_pointers).run()


class _Repair:
    def __init__(self, module: Module, follow_pointers: bool) -> None:
        self._module = module
        self._follow_pointers = follow_pointers
        self._records: dict[tuple[Value, Value, int], Value] = {}
        mappers = [f for f in module.definitions() if f.name.startswith(rows.MAPPER_PREFIX)]
        self._rows = {mapper: rows.mapper_rows(module, mapper) for mapper in mappers}
        self._types = {mapper: _element_type(mapper) for mapper in mappers}
        self._faulty = {mapper for mapper in mappers if self._is_faulty(mapper)}

    def _is_faulty(self, mapper: Value) -> bool:
        """Made up by Flang, in the pointer-and-object form that it dropped when it mended them."""
        bits = [row.bits for row in self._rows[mapper]]
        return (
            any(each & rows.IMPLICIT for each in bits)
            and not any(each & rows.ATTACH for each in bits)
            and bool(_description(self._module, self._types[mapper].struct_name))
        )

    def run(self) -> list[Value]:
        module, added = self._module, []
        for arrays in rows.directives(module):
            if not arrays.is_update and arrays.names:
                self._give_types(arrays.rows(), _NONE)
        for mapper, listed in self._rows.items():
            if mapper not in self._faulty:
                self._give_types(listed, self._types[mapper])
                description = _description(module, self._types[mapper].struct_name)
                if description and mapper.name.endswith(DEFAULT_SUFFIX):
                    mapper.set_linkage(Linkage.WEAK_ODR)  # the runtime knows it by its address
                    added.append(entries.add_mapper(module, description, mapper))
        for mapper in self._faulty:
            mapper.replace_with(module.null)
            mapper.delete_function()
        return added

    def _give_types(self, listed: Sequence[Row], own_type: Type) -> None:
        """`own_type` is that of the user's mapper which the rows belong to, if any."""
        named = [bool(row.text) or bool(row.bits & rows.IMPLICIT) for row in listed]
        for index, row in enumerate(listed):
            if row.mapper in self._faulty:
                row.drop_mapper()
                manner = marks.REPLACES_MAPPER | marks.FOLLOWS_POINTERS * self._follow_pointers
                # Flang made this one up because no mapper of the user's is in scope.
                self._give_type(row, self._types[row.mapper], manner | marks.MAPPERS_OWN)
            elif row.mapper or row.bits & (rows.LITERAL | rows.RETURNED | rows.ATTACH):
                continue
            elif row.bits & rows.POINTER_AND_OBJECT:
                # The descriptor's row has the name. With none, this only leads to a component.
                if index >= 2 and named[index - 2] and self._may_be_derived(row.begin):
                    self._give_type(row, _NONE, 0)
            elif named[index]:
                type_, manner = self._type_of(row)
                if _holds_pointer(type_):
                    self._give_type(row, type_, manner | marks.MAPPERS_OWN * (type_ == own_type))

    def _may_be_derived(self, address: Value) -> bool:
        return address.opcode != Opcode.ELEMENT_POINTER or bool(address.indexed_type.struct_name)

    def _type_of(self, row: Row) -> tuple[Type, int]:
        if row.begin.opcode == Opcode.ELEMENT_POINTER:
            return _innermost(addressed_type(row.begin)), 0
        base = row.base
        if row.begin.base != base:
            return _NONE, 0
        if base.kind == ValueKind.GLOBAL:
            return _innermost(base.value_type), marks.OF_BASE
        if base.opcode == Opcode.ALLOCA:
            return _innermost(base.allocated_type), marks.OF_BASE
        # An extended type's address is also that of its parent.
        used_as = [
            _innermost(user.indexed_type)
            for user in base.users()
            if user.opcode == Opcode.ELEMENT_POINTER
        ]
        derived = [each for each in used_as if each.struct_name]
        return max(derived, key=self._module.size_of, default=_NONE), marks.OF_BASE

    def _give_type(self, row: Row, type_: Type, manner: int) -> None:
        module = self._module
        description = _description(module, type_.struct_name) if type_ else module.null
        if description and row.name:
            key = (row.name, description, manner)
            if key not in self._records:
                mark = module.i64(ord(marks.TYPED_NAME))
                record = module.struct([mark, row.name, description, module.i64(manner)])
                self._records[key] = module.add_global("tofrom.typed", record, Linkage.PRIVATE)
            row.set_name(self._records[key])


def _description(module: Module, type_name: str) -> Value:
    """What Flang emits about a type for its own runtime, or null."""
    match = _TYPE_NAME.fullmatch(type_name)
    if not match:
        return Value(0)
    kinds = match[3].replace("KN", "X-").replace("K", "X")
    return module.variable(f"{match[1]}EXdtX{match[2]}{kinds}")


def _element_type(mapper: Value) -> Type:
    """A mapper starts by finding the end of its array."""
    steps = (each for each in mapper.instructions() if each.opcode == Opcode.ELEMENT_POINTER)
    return next(steps).indexed_type


def _innermost(type_: Type) -> Type:
    while type_.array_element:
        type_ = type_.array_element
    return type_


def _holds_pointer(type_: Type) -> bool:
    if not type_ or type_.kind != TypeKind.STRUCT:
        return bool(type_) and type_.kind == TypeKind.POINTER
    return any(_holds_pointer(_innermost(field)) for field in type_.fields)
