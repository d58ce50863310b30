"""The registry of the compilers' faults, and the findings that speak of them."""

import functools
import sys
import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Final, NamedTuple

from tofrom.errors import Miscompiled
from tofrom.report import text
from tofrom.report.finding import Finding, Location

KIND: Final = "compiler-fault"
REPAIRED: Final = "repaired"


class Fault(NamedTuple):
    """compiler_faults.toml explains the fields."""

    compiler: str
    does: str
    workaround: str
    treatment: str
    code: str
    test: str
    example: str = ""
    unless: str = ""
    message: str = ""
    suits_openacc: bool = False


@functools.cache
def registry() -> dict[str, Fault]:
    entries = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {key: Fault(**fields) for key, fields in entries.items()}


def finding_of(key: str, subject: str, location: Location, device: int | None = None) -> Finding:
    fault = registry()[key]
    subject = subject or fault.example
    return Finding(
        KIND,
        f"{fault.compiler} {fault.does.format(subject)}",
        location,
        severity="note" if fault.treatment == "note" else "error",
        history=("this is the compiler's fault, not the program's",),
        help=fault.workaround.format(subject),
        device=device,
    )


def note_of_repair(key: str, subject: str, location: Location) -> Finding:
    history = (
        "tofrom has repaired that here, but a build for a GPU without tofrom keeps the fault",
    )
    return replace(
        finding_of(key, subject, location), kind=REPAIRED, severity="note", history=history
    )


def blame_compiler(error: Miscompiled, severity: str = "error") -> Finding:
    """Show the finding of a build that the compiler has refused, or gets wrong."""
    finding = finding_of(error.fault, error.subject, Location(error.file, error.line))
    finding = replace(finding, severity=severity)
    if sys.stderr:
        sys.stderr.write(text.render(finding, colour=text.wants_colour(2)))
    return finding
