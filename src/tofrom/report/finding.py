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
class Stack:
    """How the program got to the access, launch, mapping or allocation. Innermost frame first."""

    role: str
    frames: tuple[Location, ...]


@dataclass(frozen=True)
class Replacement:
    """`text` takes the place of a stretch of a file. Columns count characters from 1."""

    file: str
    line: int
    column: int
    end_line: int
    end_column: int  # of the first character that stays
    text: str


@dataclass(frozen=True)
class Fix:
    """One way to mend a finding. It needs all of its replacements."""

    description: str
    replacements: tuple[Replacement, ...]


@dataclass(frozen=True)
class Finding:
    """One fault at one site.

    `variable` is the name in the clause, and `object_name` the path from the variable that owns
    the storage. That is None in a report which did not tell objects apart.
    """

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
    object_name: str | None = None
    stacks: tuple[Stack, ...] = ()
    fixes: tuple[Fix, ...] = ()  # alternatives, the likeliest first
    quoted: str = ""  # its source line, as that was during the run
    step: int | None = None  # of the timeline, at which it was found
    runs: tuple[int, ...] = ()  # those of a merged report that had it, counted from 1

    def frames(self, role: str) -> tuple[Location, ...]:
        return next((stack.frames for stack in self.stacks if stack.role == role), ())

    @property
    def callers(self) -> tuple[Location, ...]:
        """The calls that led to the finding's place, through the launch if it is in a kernel."""
        launch = self.frames("launch") if self.device is not None else ()
        return self.frames("access")[1:] + launch[1:]
