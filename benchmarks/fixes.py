"""Measure `tofrom fix` on the correct programs in tests/programs/solvers.

usage: python benchmarks/fixes.py mutants|stripped [SOURCE...]

`mutants` mends each mutant of mutations.py whose output differs. `stripped` removes every map
clause and data directive, mends with --profile, and compares the bytes moved with the original's.
Exits 1 if a program is mended to another output than the original's.
"""

import os
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from mutants import MAPPING_CHANGES, Mutant, mutants
from mutations import SOLVERS, Program

import tofrom
from tofrom.errors import UsageError
from tofrom.source.directives import directives_in
from tofrom.source.edits import Splice, apply
from tofrom.source.files import source_file

FLAGS = ["-fopenmp-version=52"]
MOST_BYTES = 1.1


def run(path: Path) -> tofrom.Result:
    return tofrom.run(path, cflags=FLAGS, options=["--timeline"], cwd=path.parent)


def output_of(source: Path) -> str:
    result = Program(source.absolute(), [], []).run(None, None)
    if result.findings or result.returncode:
        sys.exit(f"{source} is not a correct program:\n{result.stderr}")
    return result.stdout


def mend(path: Path, right_output: str, *options: str) -> tuple[str, int]:
    """The outcome, and the bytes that the result moves."""
    command = [sys.executable, "-m", "tofrom.cli", "fix", "--write", f"--cflags={FLAGS[0]}"]
    fixed = subprocess.run([*command, *options, path.name], cwd=path.parent, capture_output=True)
    if fixed.returncode:
        return "declined", 0
    result = run(path)
    is_right = result.stdout == right_output and not result.errors + result.warnings
    return (
        "mended" if is_right else "WRONG",
        result.profile.total.bytes_moved if result.profile else 0,
    )


def mend_mutant(mutant: Mutant, right_output: str) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, mutant.source.name)
        path.write_bytes(mutant.content)
        try:
            if run(path).stdout == right_output:
                return "same output"
        except UsageError:
            return "does not build"
        outcome, _ = mend(path, right_output)
    if outcome != "mended":
        print(f"{outcome}: {mutant}", flush=True)
    return outcome


def stripped(source: Path) -> bytes:
    file, splices = source_file(str(source)), []
    for directive in directives_in(file):
        if {"data", "update", "mapper"} & set(directive.name.split()):
            lines = file.start_of(directive.first_line), file.start_of(directive.last_line + 1)
            splices.append(Splice(*lines, ""))
        else:
            splices += [Splice(each.begin, each.end, "") for each in directive.clauses_named("map")]
    return apply(file.content, splices)


def mend_stripped(source: Path, right_output: str) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, source.name)
        path.write_bytes(source.read_bytes())
        profile = run(path).profile
        original = profile.total.bytes_moved if profile else 0
        path.write_bytes(stripped(source))
        outcome, moved = mend(path, right_output, "--profile")
    print(f"{outcome}: {source.name}, {moved} bytes against {original}", flush=True)
    return f"{outcome}, but moves more" if moved > MOST_BYTES * original else outcome


def main() -> int:
    if sys.argv[1:2] not in (["mutants"], ["stripped"]):
        sys.exit(__doc__)
    sources = [Path(name) for name in sys.argv[2:]] or sorted(SOLVERS.iterdir())
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        right = dict(zip(sources, pool.map(output_of, sources), strict=True))
        if sys.argv[1] == "stripped":
            outcomes = Counter(pool.map(mend_stripped, sources, right.values()))
        else:
            found = (each for source in sources for each in mutants(source))
            chosen = [each for each in found if each.change in MAPPING_CHANGES]
            outcomes = Counter(pool.map(lambda each: mend_mutant(each, right[each.source]), chosen))
    for name, count in sorted(outcomes.items()):
        print(f"{count:5} {name}")
    return 1 if outcomes["WRONG"] else 0


if __name__ == "__main__":
    sys.exit(main())
