"""`tofrom report`: show, merge or convert saved reports."""

from collections.abc import Sequence

from tofrom.report import destinations, json_format, text
from tofrom.report.merge import merge

_STANDARD_OUTPUT = 1


def main(files: Sequence[str], outputs: Sequence[str]) -> int:
    for output in outputs:
        destinations.check(output)
    findings = merge(finding for file in files for finding in json_format.read(file))
    for output in outputs:
        destinations.save(output, findings)
    if not outputs:
        colour = text.wants_colour(_STANDARD_OUTPUT)
        for finding in findings:
            print(text.render(finding, colour=colour))
        print(f"tofrom: {text.summary(findings)}")
    return 0
