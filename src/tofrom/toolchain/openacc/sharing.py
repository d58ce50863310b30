"""Whether a kernel shares a variable, reduces into it, or gives out private copies of it.

OpenACC 3.3 has the rules in 2.6.1, 2.6.2 and 2.9.11.
"""

from collections.abc import Iterable
from typing import NamedTuple

from tofrom.source.openacc import MOVING, PRIVATE
from tofrom.source.syntax import ancestors
from tofrom.toolchain.openacc import uses
from tofrom.toolchain.openacc.calls import root_of
from tofrom.toolchain.openacc.constructs import Construct, procedure_of
from tofrom.toolchain.openacc.schedules import sequential_reductions
from tofrom.toolchain.openacc.symbols import Symbol
from tofrom.toolchain.openacc.unit import Unit
from tofrom.toolchain.openacc.uses import Role, VariableUse

VISIBLE = (*MOVING, "device_resident", "link", "deviceptr")


class Reduction(NamedTuple):
    operator: str
    item: str


class Sharing:
    """For one compute construct, or for a loop in a routine."""

    def __init__(self, unit: Unit, top: Construct) -> None:
        self._unit = unit
        self._top = top
        self._procedure = procedure = procedure_of(top.holder)
        self._uses = unit.uses_in(procedure)
        declarations = [
            each
            for each in unit.constructs
            if each.name == "declare" and each.begin < top.begin
            if procedure_of(each.holder) in (procedure, None)
            if not unit.is_fortran or procedure_of(each.holder)
        ]
        self.visible = [*top.outwards(), *declarations]
        self.listed = {name for each in self.visible for name in unit.roots(each, *VISIBLE)}
        self._whole = {
            unit.key(item) for each in self.visible for item in each.items(*VISIBLE[:-1])
        }

    def symbol(self, name: str, place: Construct) -> Symbol | None:
        return self._unit.symbol(name, place)

    def is_on_device(self, name: str, place: Construct) -> bool:
        """Whether a scalar has one copy on the device, which all gangs share."""
        symbol = self.symbol(name, place) or Symbol()
        return "declared" in symbol.attributes or name in self._whole

    def outer_uses(self, place: Construct, begin: int, end: int) -> dict[str, list[VariableUse]]:
        """Between the offsets, of the variables that are declared outside."""
        inside = (each for each in self._uses if begin <= each.reference.node.start_byte < end)
        found = uses.by_name(each for each in inside if not each.is_declared_in(begin, end))
        return {
            name: own
            for name, own in found.items()
            if (symbol := self.symbol(name, place)) and not symbol.is_constant
        }

    def indices_around(self, construct: Construct) -> set[str]:
        """Those of the loops that it lies in, inside its kernel."""
        loops = {each.id for each in (construct.holder, *ancestors(construct.holder))}
        return {
            use.name
            for use in self._uses
            if use.is_index and self._top.holds(use.offset) and use.loop.id in loops
        }

    def unlisted(
        self, name: str, found: Iterable[VariableUse], outermost: Construct | None
    ) -> list[VariableUse]:
        """Without the uses of the private copies that clauses inside `outermost` ask for."""
        constructs = outermost.inwards() if outermost else self._unit.constructs
        owners = [
            each
            for each in constructs
            if each is not outermost and name in self._unit.roots(each, *PRIVATE)
        ]
        return [use for use in found if not any(each.holds(use.offset) for each in owners)]

    def assigned(self, place: Construct, begin: int, end: int) -> dict[str, list[VariableUse]]:
        """The scalars that may get a value, apart from the private copies of inner loops."""
        found = {}
        for name, all_uses in self.outer_uses(place, begin, end).items():
            own = self.unlisted(name, all_uses, place)
            symbol = self.symbol(name, place) or Symbol()
            # In a template the type may be unknown. Then only an assignment shows a scalar.
            is_assigned = any(each.role in (Role.SET, Role.UPDATED) for each in own)
            is_unknown = not (symbol.is_aggregate or self._unit.is_fortran)
            is_scalar = symbol.is_scalar or (is_unknown and is_assigned)
            is_pointed = any(_is_pointer_assignment(each) for each in own)
            may_change = any(each.may_assign for each in own)
            if (is_scalar or is_pointed) and may_change and "intent(in)" not in symbol.attributes:
                found[name] = own
        return found

    def is_temporary(self, name: str, own: list[VariableUse], place: Construct) -> bool:
        """Whether its value is set, used and forgotten among these uses."""
        if any(each.is_index for each in own[:1]):
            is_local = True
        elif self.is_on_device(name, self._top) or not uses.is_set_first(own):
            return False
        else:
            symbol = self.symbol(name, place) or Symbol()
            is_local = symbol.is_local if self._unit.is_fortran else own[0].scope is not None
        is_used = any(each.role is not Role.SET for each in own)
        if not is_used and not is_local:
            return False
        # A `parallel` construct gives no scalar back, so what comes after it does not count.
        is_own_copy = is_used and self._top.kind in ("parallel", "serial")
        scope = (self._top.begin, self._top.end) if is_own_copy else (0, 1 << 62)
        return not self.is_read_afterwards(name, own, scope)

    def is_read_afterwards(self, name: str, own: list[VariableUse], scope: tuple[int, int]) -> bool:
        first, last = own[0], own[-1]
        same = (each for each in self._uses if each.name == name and each.scope == first.scope)
        others = [each for each in same if not first.offset <= each.offset <= last.offset]
        # A procedure that another loop calls for each iteration has the variable as its output.
        loops = [each for each in self._unit.constructs if each.is_loop]
        others = [
            use._replace(role=Role.SET)
            if use.role is Role.PASSED and any(each.holds(use.offset) for each in loops)
            else use
            for use in others
        ]
        foreign = self.unlisted(name, others, None)
        owners = [each for each in self._top.inwards() if each.holds(first.offset)]
        is_listed = any(name in self._unit.roots(each, *PRIVATE) for each in owners)
        return uses.is_read_afterwards(others if is_listed else foreign, last, scope)

    def temporaries(self, loop: Construct) -> dict[str, str]:
        """Each with the OpenMP clause that makes it private."""
        return {
            name: clause_for(own)
            for name, own in self.assigned(loop, loop.begin, loop.end).items()
            if self.is_temporary(name, own, loop)
        }

    def reductions_of(self, construct: Construct) -> dict[str, Reduction]:
        found, sequential = {}, sequential_reductions(self._unit, construct)
        for clause in construct.clauses("reduction"):
            operator = clause.modifiers[0].text.replace(" ", "").lower()
            operator = "+" if operator == "-" else operator  # Compilers take that too.
            for item in (each for each in clause.items if each.text not in sequential):
                self._unit.listed_symbol(item.text, construct)
                text = whole_variable(self._unit, item.text, construct, "reduction")
                found[self._unit.key(root_of(text))] = Reduction(operator, text)
        return found

    def escaping_reductions(self, outer: Construct, begin: int, end: int) -> dict[str, Reduction]:
        """Its own, and those of inner loops whose variables it neither makes private nor sets."""
        found, outer_uses = {}, self.outer_uses(outer, begin, end)
        for loop in outer.inwards():
            if loop is outer or not begin <= loop.begin < end:
                continue
            between = [each for each in loop.outwards() if outer.holds(each.begin)]
            private = {name for e in between for name in self._unit.roots(e, *PRIVATE)}
            for name, reduction in self.reductions_of(loop).items():
                own = self.unlisted(name, outer_uses.get(name, []), outer)
                is_set = any(each.offset < loop.begin and _overwrites(each) for each in own)
                if own and name not in private and not is_set:
                    found[name] = reduction
        return found | self.reductions_of(outer)

    def reductions_for_threads(self, loop: Construct) -> dict[str, Reduction]:
        """Compilers let a loop add to the variable of a reduction that is listed further out."""
        found = self.escaping_reductions(loop, loop.begin, loop.end)
        private = set(self._unit.roots(loop, "private"))
        written = {
            name
            for name, own in self.outer_uses(loop, loop.begin, loop.end).items()
            if any(each.role is not Role.READ for each in own)
        }
        for outer in loop.outwards():
            for name, reduction in self.reductions_of(outer).items():
                if name in written - private:
                    found.setdefault(name, reduction)
            private.update(self._unit.roots(outer, *PRIVATE))
        return found


def _overwrites(use: VariableUse) -> bool:
    return use.role is Role.SET or (use.role is Role.PART_WRITTEN and not use.reference.is_read)


def _is_pointer_assignment(use: VariableUse) -> bool:
    parent = use.reference.node.parent
    is_association = parent is not None and parent.type == "pointer_association_statement"
    return use.role is Role.SET and is_association


def clause_for(own: list[VariableUse]) -> str:
    return "private" if own[0].is_index or uses.is_always_set_first(own) else "firstprivate"


def whole_variable(unit: Unit, item: str, construct: Construct, clause: str) -> str:
    """What OpenMP takes in the place of the item. Only C's reductions may have a section."""
    root = root_of(item)
    rest = item.strip().removeprefix(root).lstrip()
    if rest and not rest.startswith(("(", "[")):
        raise unit.text.refusal(construct.begin, f"a member in `{clause}`, as `{item}` is")
    return item if clause == "reduction" and not unit.is_fortran else root
