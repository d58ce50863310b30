"""Fitting the maps that Flang gives a kernel to OpenACC, which has no implied copies."""

from __future__ import annotations

from typing import Final

from tofrom.abi.arguments import Arguments
from tofrom.mapping.items import (
    ALWAYS,
    CLOSE,
    FROM,
    IMPLIED,
    KEPT,
    LOOKUP,
    POINTER_SIZE,
    TEMPORARY,
    TO,
)

# More would use up the live blocks that get wide padding.
_MOST_KEPT: Final = 256


def adjust(arguments: Arguments, kept: set[int]) -> None:
    """`kept` has the addresses of the descriptors that stay on the device between kernels."""
    named: set[tuple[str, int, int]] = set()
    for item in arguments.items:
        # Flang maps a reduction's variable again, though the lowering has listed it.
        if item.name.text and (item.name.text, item.begin, item.size) in named:
            item.flags &= ~(TO | FROM)
        if item.flags & FROM:
            named.add((item.name.text, item.begin, item.size))
        # The lowering marks with `close` what must get no copy: private arrays, and `no_create`.
        if item.flags & (CLOSE | IMPLIED) == CLOSE:
            item.flags = LOOKUP
        # No OpenACC directive maps a variable's descriptor, so each kernel would do it anew.
        elif item.flags & TEMPORARY and _is_kept(item.begin, kept):
            item.flags |= KEPT
    if arguments.wholes or arguments.attach_requests:
        _drop_components(arguments)


def _is_kept(piece: int, kept: set[int]) -> bool:
    """A descriptor's first piece starts at its address, and the others there or a word later."""
    if piece - POINTER_SIZE in kept:
        return True
    if len(kept) < _MOST_KEPT:
        kept.add(piece)
    return piece in kept


def _drop_components(arguments: Arguments) -> None:
    """A copy is shallow, but Flang adds the components that a kernel names to their object."""
    wholes = [each for each in arguments.wholes if each.item.size > 0]

    def is_in_object(address: int) -> bool:
        return any(0 <= address - each.item.begin < each.item.size for each in wholes)

    # Flang may leave out an object that has nothing else. See `flang.claim_descriptor`.
    variables = {each.begin for each in arguments.items if each.flags & TEMPORARY}
    # With `close`, a variable's descriptor comes in the same pieces as a component's.
    variables |= {each.begin for each in arguments.items if each.flags & CLOSE}
    requests = [
        each
        for each in arguments.attach_requests
        if not is_in_object(each.pointer)
        if each.size == POINTER_SIZE or each.pointer in variables
    ]
    if not wholes and len(requests) == len(arguments.attach_requests):
        return
    components = {each.item for each in arguments.attach_requests if each not in requests}
    objects = {each.item for each in wholes} - components
    for whole in wholes:
        whole.item.flags = whole.item.flags & ~(IMPLIED | ALWAYS) | whole.flags & (TO | FROM)
    items, arguments.items = arguments.items, []
    for item in items:
        item.position = -1
        if item in objects or not (item in components or is_in_object(item.begin)):
            arguments.add(item)
    arguments.attach_requests = requests
    arguments.wholes = []
    arguments.repeatable = arguments.movable = False
