"""Telling which of the registry's faults a message speaks of."""

import re
from pathlib import Path

from tofrom.report.compiler_faults import registry

TESTS = Path(__file__).parents[1]


def program_of(key):
    return TESTS / registry()[key].test.partition("::")[0]


def faults_in(messages):
    def pattern(fault):
        return ".*".join(map(re.escape, f"{fault.compiler} {fault.does}".split("{0}")))

    return {
        key
        for key, fault in registry().items()
        if any(re.fullmatch(pattern(fault), each) for each in messages)
    }
