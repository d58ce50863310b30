"""Nested dataclasses and named tuples as JSON, and reading them back without trusting it."""

import dataclasses
import functools
import os
import types
import typing
from typing import Any, Final, TypeVar

_Record = TypeVar("_Record")
_LARGEST: Final = 1 << 80
_hints: Final = functools.cache(typing.get_type_hints)


def encode(value: object) -> Any:
    if _is_record(type(value)):
        return {name: encode(getattr(value, name)) for name in type(value).__annotations__}
    return [encode(each) for each in value] if isinstance(value, tuple) else value


def _is_record(kind: object) -> bool:
    return hasattr(kind, "_fields") or dataclasses.is_dataclass(kind)


def decode(wanted: type[_Record], value: object, subject: str) -> _Record:
    """Raises ValueError, saying which field is wrong. Numbers must not be negative."""
    decoded: _Record = _decode(wanted, value, subject)
    return decoded


def _decode(wanted: Any, value: object, subject: str) -> Any:
    if isinstance(wanted, types.UnionType):
        return None if value is None else _decode(typing.get_args(wanted)[0], value, subject)
    if typing.get_origin(wanted) is tuple and isinstance(value, list):
        element = typing.get_args(wanted)[0]
        return tuple(_decode(element, each, subject) for each in value)
    if _is_record(wanted) and isinstance(value, dict):
        hints = _hints(wanted).items()
        absent = getattr(wanted, "_field_defaults", {}).keys() - value.keys()  # in an older report
        fields = {
            name: _decode(hint, value.get(name), name) for name, hint in hints if name not in absent
        }
        return wanted(**fields)
    if not _fits(wanted, value, subject):
        raise ValueError(f'"{subject}" is missing or has the wrong form')
    return value


def _fits(wanted: object, value: Any, subject: str) -> bool:
    if type(value) is not wanted and not (wanted is float and type(value) is int):
        return False
    if isinstance(value, str):
        return subject != "file" or b"\0" not in os.fsencode(value)
    return bool(0 <= value < _LARGEST)
