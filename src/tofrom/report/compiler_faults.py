"""The compilers' faults that we can only attribute, and the words for each.

Those that are repaired need no words: see toolchain/faults, and docs/compiler-faults.md for both.
"""

import sys
from dataclasses import replace
from typing import Final, NamedTuple

from tofrom.errors import Miscompiled
from tofrom.report import text
from tofrom.report.finding import Finding, Location

KIND: Final = "compiler-fault"


class Fault(NamedTuple):
    """In each text, {0} is the variable or construct at hand."""

    compiler: str
    what_it_does: str
    workaround: str


FAULTS: Final = {
    "plain-strides": Fault(
        "Clang 19 to 23",
        "does not tell the runtime which elements {0} stands for",
        "write the directive as a #pragma and build with tofrom-cc or tofrom-c++, "
        "or update contiguous sections in a loop",
    ),
    "lost-stride": Fault(
        "Flang 22 or Clang",
        "would move {0} as if it were contiguous",
        "update contiguous sections in a loop",
    ),
    "misplaced-section": Fault(
        "Flang 22",
        "would map or move another part of the array than {0}",
        "write each single index `j` before the last subscript as `j:j`",
    ),
    "nowait-argument": Fault(
        "Clang 22",
        "ignores the argument of `nowait({0})`, and always defers the construct",
        "follow the construct with a `taskwait` under `if (!({0}))`",
    ),
    "distribute-chunk": Fault(
        "Flang 22",
        "ignores the chunk size {0} of `dist_schedule` in a kernel",
        "if the program depends on which team runs an iteration, distribute a loop over the chunks",
    ),
    "target-device-selector": Fault(
        "Clang 19 to 22",
        "does not evaluate a metadirective's `target_device` selector at run time",
        "choose between the directives with an `if` statement",
    ),
    "metadirective-sides": Fault(
        "Clang 19 to 22",
        "resolves this metadirective differently for the host and the device, "
        "so the kernel does not match its launch",
        "choose between the directives with `#if` or an `if` statement, outside the kernel",
    ),
    "loop-last-value": Fault(
        "Flang 22",
        "loses the last value of {0}, the index of a `loop` construct",
        "set {0} after the loop",
    ),
    "missing-mapper": Fault(
        "Flang 22",
        "leaves out the default mapper of type({0}) where that is a member of another type",
        "give the mapper a name, and use `mapper(name)` in the map clauses",
    ),
    "unified-global": Fault(
        "Flang 22",
        "miscompiles a kernel's use of {0} under unified_shared_memory",
        "write `declare target link({0})`, or drop its `declare target`",
    ),
    "virtual-call": Fault(
        "Clang 19 to 22",
        "makes a kernel call a mapped object's virtual function through the host's table",
        "construct the object in a kernel with placement new, or call the function by its class's "
        "name; the function must be declare target",
    ),
    "update-through-pointer": Fault(
        "Flang 22",
        "refuses a `target update` of a component that is reached through a pointer or allocatable "
        "component",
        "point a local pointer at the last object on the path, as in `b => g%blk(i)`, "
        "and update `b%u`",
    ),
    "loop-index": Fault(
        "Flang 22",
        "asks for a data-sharing clause for {0}, which is private as the index of a DO loop",
        "add `private({0})` to the directive that has `default(none)`",
    ),
    "depend-on-data-directive": Fault(
        "Flang 22",
        "has not implemented `depend` on `{0}`",
        "move `depend` to an `!$omp task` around the directive, and drop `nowait`",
    ),
    "unknown-syntax": Fault(
        "Flang 22",
        "cannot parse {0}, which is valid OpenMP",
        "write it without that feature, or hide it from Flang with `#ifndef __flang__`",
    ),
    "internal-error": Fault(
        "Flang 22",
        "accepts this program, and then fails in its own translation of it",
        "simplify the directive, or move its region into a module procedure",
    ),
    "not-implemented": Fault(
        "Flang 22",
        "has not implemented this: {0}",
        "write it without that feature, or hide it from Flang with `#ifndef __flang__`",
    ),
}


def finding_of(key: str, subject: str, location: Location, device: int | None = None) -> Finding:
    fault = FAULTS[key]
    return Finding(
        KIND,
        f"{fault.compiler} {fault.what_it_does.format(subject)}",
        location,
        history=("this is the compiler's fault, not the program's",),
        help=fault.workaround.format(subject),
        device=device,
    )


def blame_compiler(error: Miscompiled, severity: str = "error") -> Finding:
    """Show the finding of a build that the compiler has refused, or gets wrong."""
    finding = finding_of(error.fault, error.subject, Location(error.file, error.line))
    finding = replace(finding, severity=severity)
    if sys.stderr:
        sys.stderr.write(text.render(finding, colour=text.wants_colour(2)))
    return finding
