"""A program with one device, written as a sequence of Python calls."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager

from tofrom.mapping.enter import enter
from tofrom.mapping.entries import DECLARED, Entry
from tofrom.mapping.items import PRESENT, Construct, Directive, DirectiveKind, Name
from tofrom.mapping.leave import finish, leave
from tofrom.mapping.plan import Plan
from tofrom.mapping.scenario import account
from tofrom.mapping.scenario.account import AttachmentRow, EntryRow, Step
from tofrom.mapping.scenario.clauses import parse
from tofrom.mapping.scenario.lowering import ATTACH_FORMS, Lowering
from tofrom.mapping.scenario.memory import Memory
from tofrom.mapping.scenario.values import ProgramError, Value, layout_of
from tofrom.mapping.scenario.views import DeviceView, Place, View
from tofrom.mapping.table import CONFLICT_POLICIES, DelegatingAllocator, Table
from tofrom.mapping.update import update

_KINDS = {
    "target": DirectiveKind.TARGET,
    "target data": DirectiveKind.ENTER,
    "target enter data": DirectiveKind.ENTER,
    "target exit data": DirectiveKind.EXIT,
    "target update": DirectiveKind.UPDATE,
}


class Program:
    """Declare variables, run directives on them, and print the program to see its table.

    `host` and `device` read and write values by expression. `steps` says what each directive did.
    A directive that raises has changed nothing.
    """

    def __init__(
        self, *, unified: bool = False, on_conflict: str = "error", attach_form: str = "attach"
    ) -> None:
        _require_one_of("on_conflict", on_conflict, CONFLICT_POLICIES)
        _require_one_of("attach_form", attach_form, ATTACH_FORMS)
        self._memory = Memory()
        allocator = DelegatingAllocator(self._memory.allocate_for, self._memory.free_for)
        self._table = Table(allocator, unified=bool(unified), on_conflict=on_conflict)
        self._variables: dict[str, Place] = {}
        self.host = View(self._memory, self._variables)
        self.device: View = DeviceView(self._memory, self._variables, self.host, self._table)
        self.steps: list[Step] = []
        self._lowering = Lowering(self._memory, self.host, attach_form)

    def declare(self, /, **variables: Value) -> None:
        """A list is an array and a dict a struct. Pointers may name any of these variables."""
        layouts = {name: layout_of(value) for name, value in variables.items()}
        for name in variables:
            if name in self._variables or not name.isidentifier():
                raise ProgramError(f"{name} is already declared, or is no name")
        for name, layout in layouts.items():
            address = self._memory.allocate_on_host(layout.size)
            self._variables[name] = Place(name, address, layout, address)
        try:
            for name, value in variables.items():
                self.host[name] = value
        except Exception:
            for name in variables:
                del self._variables[name]
            raise

    def declare_target(self, /, **variables: Value) -> None:
        """Declare globals that are always present, with the same first value on both sides."""
        self.declare(**variables)
        for name in variables:
            begin, size = self._variables[name].address, self._variables[name].layout.size
            entry = Entry(begin, begin + size, begin, Name(name), Directive(DirectiveKind.DECLARE))
            entry.permanent = True
            entry.reason = DECLARED
            entry.separate = not self._table.unified
            if entry.separate:
                entry.device = self._memory.allocate_for(entry)
                self._memory.copy(entry.device, begin, size)
            self._table.add(entry)

    def enter_data(self, clauses: str) -> Step:
        """`target enter data`."""
        self._enter("target enter data", clauses)
        return self.steps[-1]

    def exit_data(self, clauses: str) -> Step:
        """`target exit data`."""
        construct = self._construct("target exit data", clauses)
        plan = leave(self._table, construct)
        return self._record(f"target exit data {clauses}", plan, account.leaving(construct, plan))

    def update(self, clauses: str) -> Step:
        """`target update`."""
        construct = self._construct("target update", clauses)
        plan = update(self._table, construct)
        return self._record(f"target update {clauses}", plan, account.updating(construct, plan))

    def data(self, clauses: str) -> AbstractContextManager[Step]:
        """A `target data` region, for a `with` statement."""
        return self._region("target data", clauses)

    def target(self, clauses: str = "") -> AbstractContextManager[Step]:
        """A `target` region, for a `with` statement. It maps only what its clauses name."""
        return self._region("target", clauses)

    @property
    def entries(self) -> list[EntryRow]:
        """What is present, in the order of declaration."""
        return [EntryRow.of(entry) for entry in self._table.entries.spans()]

    @property
    def attachments(self) -> list[AttachmentRow]:
        return [
            AttachmentRow.of(attachment)
            for entry in self._table.entries.spans()
            for attachment in entry.attachments_in(entry.begin, entry.end)
        ]

    def __str__(self) -> str:
        return account.tabulate(self.entries, self.attachments)

    @contextmanager
    def _region(self, kind: str, clauses: str) -> Iterator[Step]:
        construct, entered = self._enter(kind, clauses)
        try:
            yield self.steps[-1]
        finally:
            for item in construct.items:
                item.flags &= ~PRESENT  # it is checked on entry only
            if kind == "target":
                plan = finish(self._table, construct, entered)
            else:
                plan = leave(self._table, construct)
            self._record(f"end {kind}", plan, account.leaving(construct, plan))

    def _enter(self, kind: str, clauses: str) -> tuple[Construct, Plan]:
        construct = self._construct(kind, clauses)
        plan = enter(self._table, construct)
        self._record(f"{kind} {clauses}", plan, account.entering(self._table, construct, plan))
        return construct, plan

    def _construct(self, kind: str, clauses: str) -> Construct:
        return self._lowering.construct(Directive(_KINDS[kind]), parse(kind, clauses))

    def _record(self, directive: str, plan: Plan, events: Iterable[str]) -> Step:
        self._memory.carry_out(plan)
        self.steps.append(Step(directive.strip(), tuple(events), plan.faults))
        return self.steps[-1]


def _require_one_of(option: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise ProgramError(f"{option} is one of {', '.join(choices)}, not {value!r}")
