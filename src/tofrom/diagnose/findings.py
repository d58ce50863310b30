"""Which wording each kind of evidence gets."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Final

from tofrom.check import evidence as checked
from tofrom.check.own_storage import OwnFault
from tofrom.diagnose import (
    crashes,
    directives,
    libraries,
    lifetimes,
    lost_scalars,
    own_storage,
    pending_races,
    portability,
    races,
    routines,
    strays,
    team_locals,
    values,
)
from tofrom.diagnose.compiler_faults import reconsider
from tofrom.diagnose.scene import Scene
from tofrom.events import evidence as noticed
from tofrom.libraries import evidence as lent
from tofrom.races import evidence as raced
from tofrom.report.finding import Finding

_WORDINGS: Final[dict[type[noticed.Evidence], Callable[[Scene, Any], Finding | None]]] = {
    noticed.Crash: crashes.crash,
    noticed.DirectiveFault: directives.directive_fault,
    noticed.FreedByHost: routines.freed_by_host,
    noticed.HostCrash: directives.crash_in_directive,
    noticed.StridedMap: directives.noncontiguous_map,
    noticed.InvalidPointer: routines.invalid_pointer,
    noticed.NotPortable: portability.not_portable,
    noticed.Leak: lifetimes.mapping_leak,
    noticed.OverflowingSection: directives.map_overflow,
    noticed.OverlappingKernel: directives.overlapping_kernel,
    noticed.TeamLocalMapped: team_locals.team_local_on_host,
    checked.AttachedPointerChanged: lifetimes.attached_pointer_modified,
    checked.BadRead: values.bad_read,
    checked.FreedWhileMapped: lifetimes.freed_while_mapped,
    checked.LostScalarRead: lost_scalars.lost_scalar,
    checked.Stray: strays.stray,
    OwnFault: own_storage.own_fault,
    raced.Deadlock: races.deadlock,
    raced.KernelRace: races.kernel_race,
    raced.PendingRace: pending_races.pending_race,
    lent.DeviceBufferInMpi: libraries.device_buffer_in_mpi,
}


def finding_for(scene: Scene, evidence: noticed.Evidence) -> Finding | None:
    """None if the source shows that nothing is wrong."""
    return reconsider(scene, evidence, lambda: _WORDINGS[type(evidence)](scene, evidence))
