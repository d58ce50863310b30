"""The handlers for OpenACC, which a program that has none never imports."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tofrom.runtime.openacc.directives import Directives
from tofrom.runtime.openacc.routines import Routines
from tofrom.runtime.openacc.state import OpenAcc
from tofrom.runtime.state import Runtime
from tofrom.session.analyses import Analyses
from tofrom.source.files import SourceFile

if TYPE_CHECKING:
    from tofrom.races.pending import Pending


class OpenAccHandlers:
    def __init__(self, runtime: Runtime, analyses: Analyses) -> None:
        def find_pending() -> Pending | None:
            return None if analyses.checker is None else analyses.the_pending()

        state = OpenAcc(runtime, find_pending)
        self.directives = Directives(state)
        self.routines = Routines(state)
        SourceFile.has_live_openacc = True
