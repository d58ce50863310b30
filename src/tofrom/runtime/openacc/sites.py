"""What stays the same in every execution of one OpenACC directive."""

from __future__ import annotations

from typing import Final

from tofrom.abi import openacc
from tofrom.mapping.items import Directive, DirectiveKind

_COMPUTE: Final = ("parallel", "serial", "kernels")
_KINDS: Final = {"exit data": DirectiveKind.EXIT, "update": DirectiveKind.UPDATE}


class Site:
    def __init__(self, text: str, *, fortran: bool) -> None:
        name, line, slots = openacc.parse_site(text, fortran=fortran)
        self.name = name
        self.line = line
        self.slots = slots
        self.kind = _KINDS.get(name, DirectiveKind.ENTER)
        self.is_compute = name.removesuffix(" loop") in _COMPUTE
        self.is_region = self.is_compute or name in ("data", "host_data", "declare")
        self.is_for_devices = name in ("init", "set", "shutdown")
        clauses = {each.clause for each in slots}
        self.is_on_host = openacc.ON_HOST in clauses
        self.is_async = "async" in clauses
        self.waits = "wait" in clauses
        self.finalizes = "finalize" in clauses
        self.is_optional = "if_present" in clauses
        self._beginnings: dict[int, Directive] = {}
        self._endings: dict[int, Directive] = {}

    def directive(self, caller: int, *, is_end: bool) -> Directive:
        """An optimiser may have made several calls of one directive."""
        known = self._endings if is_end else self._beginnings
        directive = known.get(caller)
        if directive is None:
            kind = DirectiveKind.EXIT if is_end else self.kind
            directive = known[caller] = Directive(kind, "", self.line, caller)
            directive.openacc, directive.is_region = self.name, self.is_region
        return directive
