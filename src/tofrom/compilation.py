"""Advice to mypyc, without needing mypy_extensions when the program runs."""

from typing import TYPE_CHECKING

__all__ = ["mypyc_attr"]

if TYPE_CHECKING:
    from mypy_extensions import mypyc_attr
else:

    def mypyc_attr(**_advice):
        return lambda definition: definition
