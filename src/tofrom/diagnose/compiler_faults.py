"""Findings for which the compiler is to blame."""

from __future__ import annotations

from collections.abc import Callable

from tofrom.diagnose.scene import Scene
from tofrom.events.evidence import Evidence
from tofrom.report.finding import Finding


def reconsider(
    scene: Scene, evidence: Evidence, usual: Callable[[], Finding | None]
) -> Finding | None:
    """`usual` words the evidence as the program's fault."""
    return usual()
