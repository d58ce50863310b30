"""Rule 1: a construct counts each entry once, however many of its items lie in it."""

from __future__ import annotations

from tofrom.mapping.claims import Claim
from tofrom.mapping.entries import Entry
from tofrom.mapping.items import Construct
from tofrom.mapping.plan import FEW, Plan
from tofrom.mapping.resolve import only_translates


def claims_of(construct: Construct, plan: Plan) -> list[Claim]:
    claims: list[Claim] = []
    index: dict[Entry, Claim] | None = {} if len(construct.items) > FEW else None
    for item in construct.items:
        entry = plan.entry_of(item)
        if entry is not None and not only_translates(item, entry):
            claim = _search(claims, entry) if index is None else index.get(entry)
            if claim is None:
                claim = Claim(entry)
                claims.append(claim)
                if index is not None:
                    index[entry] = claim
            claim.include(item)
    return claims


def _search(claims: list[Claim], entry: Entry) -> Claim | None:
    for claim in claims:
        if claim.entry is entry:
            return claim
    return None
