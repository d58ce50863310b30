"""What a checker returns and every report holds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Location:
    """A place in the user's source. `file` is absolute; zero and "" mean unknown."""

    file: str = ""
    line: int = 0
    column: int = 0
    function: str = ""


@dataclass(frozen=True)
class Related:
    """Another place that a finding's history or help speaks of."""

    location: Location
    label: str


@dataclass(frozen=True)
class Node:
    """One mapped object in a chain of attachments."""

    name: str
    storage: str  # shared, separate, or undecided for the new ones in between
    reason: str
    location: Location  # of the directive that mapped it
    pointer: str  # the one in it that leads to the next


@dataclass(frozen=True)
class Finding:
    """One fault at one site."""

    kind: str
    message: str
    location: Location = Location()
    variable: str = ""
    severity: str = "error"
    history: tuple[str, ...] = ()
    help: str = ""
    related: tuple[Related, ...] = ()
    device: int | None = None
    ranks: tuple[int, ...] = ()  # the MPI ranks that found it; the recorder fills this in
    saved_bytes: int = 0  # what following a waste note would save
    saved_count: int = 0  # in so many whole copies or allocations
    chain: tuple[Node, ...] = ()  # of an attach-conflict
