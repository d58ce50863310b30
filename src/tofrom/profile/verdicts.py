"""Which evidence amounts to waste. No copy counts toward two notes."""

from __future__ import annotations

from typing import Final

from tofrom.mapping.items import ALWAYS, DirectiveKind
from tofrom.profile.evidence import Amount, Clause, Evidence, Origin

# Where a change needs a condition, waste must outnumber need by this much.
_MAJORITY: Final = 3
_FEWEST_REPEATS: Final = 2
_WORTH_SHORTENING: Final = 256


class Verdicts:
    def __init__(self, evidence: Evidence) -> None:
        clauses, origins = evidence.clauses.values(), evidence.origins.values()
        idle = [clause for clause in clauses if _is_idle(clause)]
        self.unread = [clause for clause in clauses if _is_unread(clause) and clause not in idle]
        returns = {each for clause in self.unread for each in clause.returns}
        self.idle = [clause for clause in idle if clause not in returns]
        self._noted = {*idle, *self.unread}
        self.resent = [origin for origin in origins if self._is_resent(origin)]
        self._noted_as_resent = {clause for origin in self.resent for clause in origin.resent}
        self._noted_as_resent.update(*map(self.bounced_copies, self.resent))
        self.oversized = [clause for clause in clauses if self._is_oversized(clause)]
        self.unused = [each for each in origins if 0 < each.unused.count == each.allocations.count]
        self.repeated = [
            origin
            for origin in origins
            if origin.recurs and origin.repeated.count >= _FEWEST_REPEATS
            if origin not in self.unused
        ]

    def __bool__(self) -> bool:
        return any(
            (self.idle, self.unread, self.resent, self.oversized, self.unused, self.repeated)
        )

    def resends(self, origin: Origin) -> dict[Clause, Amount]:
        return {each: amount for each, amount in origin.resent.items() if each not in self._noted}

    def bounced_copies(self, origin: Origin) -> set[Clause]:
        """The copies back that brought the host news, which it only sent on."""
        return {back for back, again in origin.bounces if self._noted.isdisjoint((back, again))}

    def spared(self, origin: Origin) -> list[Amount]:
        return [amount for pair, amount in origin.spared.items() if self._noted.isdisjoint(pair)]

    def _is_resent(self, origin: Origin) -> bool:
        count = sum(amount.count for amount in self.resends(origin).values())
        return origin.recurs and count > 0 and count >= _MAJORITY * origin.changed

    def _is_oversized(self, clause: Clause) -> bool:
        return (
            not clause.is_needed
            and clause.partly_used.count == clause.copies.count
            and clause.low < clause.high
            and clause.item.size >= _WORTH_SHORTENING
            and self._noted_as_resent.isdisjoint((clause, *clause.returns))
        )


def is_always_idle(clause: Clause) -> bool:
    return clause.idle.count == clause.copies.count


def _is_idle(clause: Clause) -> bool:
    count = clause.idle.count
    return is_always_idle(clause) or (
        _can_move(clause) and count >= max(_FEWEST_REPEATS, _MAJORITY * clause.changed)
    )


def _is_unread(clause: Clause) -> bool:
    count, others = clause.unread.count, clause.copies.count - clause.unread.count
    if not others:
        # Dropping the copy in would otherwise let a copy back bring undefined bytes.
        return all(map(is_always_idle, clause.returns))
    return _can_move(clause) and not clause.returns and count >= _MAJORITY * others


def _can_move(clause: Clause) -> bool:
    return clause.directive.kind is DirectiveKind.UPDATE or clause.item.flags & ALWAYS != 0
