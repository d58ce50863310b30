"""Break correct programs one clause at a time, and count how many breaks tofrom notices.

usage: python benchmarks/mutations.py [SOURCE...]   (default: tests/programs/solvers)

A mutant of a mapping counts if it builds and its output differs from the original's. Exits 1 if one
of those gets neither an error nor a warning. A mutant that loses a reduction, a private variable,
an atomic, a dependence or a wait counts in any case, since its output seldom changes. Those that
stay silent are listed, for a reader to judge.
"""

import os
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import tofrom
from tofrom.errors import UsageError

SOLVERS = Path(__file__).parents[1] / "tests" / "programs" / "solvers"
DIRECTIVE = re.compile(r"\s*(#pragma |!\$)omp ")
CLAUSE = re.compile(r"\b(map|to|from)\((?:[^()]|\([^()]*\))*\)")
ORDERING_CLAUSE = re.compile(r"\b(reduction|private|depend)\((?:[^()]|\([^()]*\))*\)")
ORDERING_DIRECTIVE = re.compile(r"\s*(?:#pragma |!\$)omp (atomic|taskwait)\b")
SECTION_END = re.compile(r"(?<=\w):[^:(),\[\]]+(?=\])|\(\w+:\w+(?=\))")


class Mutant(NamedTuple):
    source: Path
    line: int
    change: str
    text: str

    @property
    def is_race(self) -> bool:
        return self.change.startswith("lose")


def changed_lines(line: str) -> Iterator[tuple[str, str]]:
    if directive := ORDERING_DIRECTIVE.match(line):
        yield f"lose {directive[1]}", ""
    for clause in ORDERING_CLAUSE.finditer(line):
        yield f"lose {clause[1]}", line[: clause.start()] + line[clause.end() :]
    clauses = list(CLAUSE.finditer(line))
    alone = len(clauses) == 1 and re.search(r"update|(enter|exit) data", line)
    for clause in clauses:
        before, after = line[: clause.start()], line[clause.end() :]
        change = "drop an update" if "update" in line else "drop a clause"
        yield change, "" if alone else before + after
        for kind in ("to", "from") if "tofrom:" in clause[0] else ():
            yield f"tofrom to {kind}", before + clause[0].replace("tofrom:", f"{kind}:") + after
        for section in SECTION_END.finditer(clause[0]):
            end = clause.start() + section.end()
            yield "shorten a section", f"{line[:end]} - 1{line[end:]}"


def mutants(source: Path) -> Iterator[Mutant]:
    lines = source.read_text().splitlines()
    for number, line in enumerate(lines):
        for change, text in changed_lines(line) if DIRECTIVE.match(line) else ():
            whole = "\n".join([*lines[:number], text, *lines[number + 1 :], ""])
            yield Mutant(source, number + 1, change, whole)


def outcome(mutant: Mutant, right_output: str) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, mutant.source.name)
        path.write_text(mutant.text)
        try:
            result = tofrom.run(path, cflags=["-fopenmp-version=52"], cwd=scratch)
        except UsageError:
            return "does not build"
    noticed = bool(result.errors or result.warnings)
    if mutant.is_race:
        if not noticed:
            print(f"silent: {mutant.source.name}:{mutant.line}, {mutant.change}", flush=True)
        return f"{mutant.change}, {'caught' if noticed else 'silent'}"
    if result.stdout == right_output:
        return "same output, with a finding" if noticed else "same output, silent"
    if not noticed:
        print(f"missed: {mutant.source.name}:{mutant.line}, {mutant.change}", flush=True)
    return "output changes, caught" if noticed else "output changes, MISSED"


def output_of(source: Path) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        result = tofrom.run(source.resolve(), cflags=["-fopenmp-version=52"], cwd=scratch)
    if result.findings or result.returncode:
        sys.exit(f"{source} is not a correct program:\n{result.stderr}")
    return result.stdout


def main() -> int:
    sources = [Path(name) for name in sys.argv[1:]] or sorted(SOLVERS.iterdir())
    everything = [mutant for source in sources for mutant in mutants(source)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        right = dict(zip(sources, pool.map(output_of, sources), strict=True))
        outcomes = Counter(pool.map(lambda each: outcome(each, right[each.source]), everything))
    print(f"{len(sources)} programs, {len(everything)} mutants")
    for name, count in sorted(outcomes.items()):
        print(f"{count:5} {name}")
    return 1 if outcomes["output changes, MISSED"] else 0


if __name__ == "__main__":
    sys.exit(main())
