"""What compiled modules need from an uncompiled one."""

from typing import TYPE_CHECKING, Any, NoReturn

__all__ = ["EmptyList", "mypyc_attr"]

if TYPE_CHECKING:
    from mypy_extensions import mypyc_attr
else:  # a running program does not need mypy_extensions

    def mypyc_attr(**_advice):
        return lambda definition: definition


class EmptyList(list[Any]):
    """One that may be shared, since it stays empty. Compiled code reads it as fast as any list."""

    def _refuse(self, *_arguments: object) -> NoReturn:
        raise TypeError("this empty list is shared; replace it")

    append = extend = insert = __iadd__ = __setitem__ = _refuse
