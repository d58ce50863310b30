"""Hooks at calls to the C and C++ libraries, Fortran's runtime, BLAS and any other."""

import contextlib
from collections.abc import Callable
from functools import partial

from tofrom.toolchain.instrument import blas_routines, foreign, fortran, libc
from tofrom.toolchain.instrument.hooks import Hooks
from tofrom.toolchain.instrument.roles import Roles
from tofrom.toolchain.instrument.site import OtherFunctionError, Site
from tofrom.toolchain.ir.values import Value


def hook_calls(hooks: Hooks, *, on_host: bool) -> None:
    if on_host:
        foreign.mark_checked(hooks.module)
    for function in [found for found in hooks.module.functions() if found.is_declaration]:
        if action := _action_for(function, on_host=on_host):
            for call in function.calls():
                with contextlib.suppress(OtherFunctionError):
                    action(Site(hooks, call))


def _action_for(function: Value, *, on_host: bool) -> Callable[[Site], None] | None:
    name, count = function.name, len(function.parameters)
    if roles := fortran.roles_for(name, count) or libc.roles_for(name, count):
        return partial(_play, roles)
    if on_host and foreign.may_be_foreign(function):
        return blas_routines.action_for(name) or foreign.watch
    return None


def _play(roles: Roles, site: Site) -> None:
    for position, role in enumerate(roles):
        role(site, position)
