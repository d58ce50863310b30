"""Showing the finding of a build that the compiler has refused, or would get wrong."""

import sys

from tofrom.errors import Miscompiled
from tofrom.report import text
from tofrom.report.compiler_faults import finding_of
from tofrom.report.finding import Finding, Location


def blame_compiler(error: Miscompiled) -> Finding:
    finding = finding_of(error.fault, error.subject, Location(error.file, error.line))
    if sys.stderr:
        sys.stderr.write(text.render(finding, colour=text.wants_colour(2)))
    return finding
