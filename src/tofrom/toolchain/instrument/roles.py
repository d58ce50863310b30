"""What a library's function does with a parameter, as the hook calls that say so.

libc.py and fortran.py describe each function by a tuple, with a role for each parameter in turn.
A role's hook gets that parameter first, and then the role's operands.
"""

from collections.abc import Callable
from typing import TypeAlias

from tofrom.toolchain.instrument.site import Site
from tofrom.toolchain.ir.enumerations import Predicate
from tofrom.toolchain.ir.values import Value

# A role is given the call and the position of its parameter.
Role: TypeAlias = Callable[[Site, int], None]
Roles: TypeAlias = tuple[Role, ...]
# An operand is a constant, or is computed where the hook is called.
Operand: TypeAlias = int | Callable[[Site], Value]
Condition: TypeAlias = Callable[[Site], Value]


def ignored(site: Site, position: int) -> None:
    """The role of a number or a handle, and of memory that the program does not look at."""


def number(position: int) -> Operand:
    return lambda site: site.number(position)


def pointer(position: int) -> Operand:
    return lambda site: site.pointer(position)


def product(left: Operand, right: Operand) -> Operand:
    return lambda site: site.builder.multiply(_value(site, left), _value(site, right))


def result_exceeds(least: int) -> Condition:
    return lambda site: site.builder.compare(
        Predicate.GREATER, site.result(), site.module.i64(least)
    )


def result_is_zero(site: Site) -> Value:
    return site.builder.compare(Predicate.EQUAL, site.result(), site.module.i64(0))


def before(hook: str, *operands: Operand) -> Role:
    """For a read, which must be checked while the memory is as the function will find it."""

    def role(site: Site, position: int) -> None:
        address = site.pointer(position)
        if address != site.module.null and (operands or not address.base.is_constant_global):
            site.before().hook(hook, address, *(_value(site, each) for each in operands))

    return role


def after(hook: str, *operands: Operand, when: Condition | None = None) -> Role:
    """For a write. Where `when` fails the hook gets a null address, which it must pass over."""

    def role(site: Site, position: int) -> None:
        address = site.pointer(position)
        if address != site.module.null:
            site.after()
            if when is not None:
                address = site.builder.select(when(site), address, site.module.null)
            site.hook(hook, address, *(_value(site, each) for each in operands))

    return role


def stores(size: Operand, when: Condition | None = None) -> Role:
    """Many functions let the caller pass null for a result that it does not want."""
    return after("store_unless_null", size, when=when)


def both(first: Role, second: Role) -> Role:
    def role(site: Site, position: int) -> None:
        first(site, position)
        second(site, position)

    return role


def _value(site: Site, operand: Operand) -> Value:
    return site.module.i64(operand) if isinstance(operand, int) else operand(site)
