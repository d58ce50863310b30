"""Lists that cost nothing while they are empty, as most on a directive's path stay."""

from typing import Any, Final, TypeVar

from tofrom.compilation import EmptyList

NOTHING: Final[list[Any]] = EmptyList()

_Member = TypeVar("_Member")


def appended(members: list[_Member], member: _Member) -> list[_Member]:
    """The same list, or a new one in the place of NOTHING."""
    if not members:
        return [member]
    members.append(member)
    return members
