"""The handlers for OpenACC, which a program that has none never imports."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from tofrom.runtime.openacc.directives import Directives
from tofrom.runtime.openacc.routines import Routines
from tofrom.runtime.openacc.state import OpenAcc
from tofrom.runtime.state import Runtime
from tofrom.session.analyses import Analyses
from tofrom.source.files import SourceFile

if TYPE_CHECKING:
    from tofrom.races.pending import Pending


def handlers(runtime: Runtime, analyses: Analyses) -> dict[str, Callable[..., object]]:
    def find_pending() -> Pending | None:
        return None if analyses.checker is None else analyses.the_pending()

    SourceFile.has_live_openacc = True
    state = OpenAcc(runtime, find_pending)
    directives = Directives(state)
    return {
        "openacc_directive": directives.run,
        "openacc_end": directives.end,
        "openacc_launch": directives.launch,
        "openacc_device": directives.device_of_region,
        "openacc_routine": Routines(state).call,
    }
