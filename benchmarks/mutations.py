"""Break correct programs by one small edit at a time, and count how many breaks tofrom notices.

Each PROGRAM is one word of the form 'SOURCE [COMPILER FLAGS] [-- ARGUMENTS]'. Paths among the
flags and arguments start from the folder of SOURCE, and other source files go among the flags.
@FILE names a file with a program on each line. The default is those in tests/programs/solvers.

SOURCE is mutated, and so are the files of its folder that it includes or that its flags name.
Numbers that differ between runs of the original, such as timings, are left out of its output.

Exits 1 if a mutant's output differs, and it gets neither an error nor a warning. A race or a fault
in a kernel's own storage often leaves the output as it was, so those that stay silent are listed
too, for a reader to judge.
"""

import argparse
import os
import random
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from mutants import MAPPING_CHANGES, Mutant, mutants

import tofrom
from tofrom.errors import UsageError
from tofrom.source.files import source_file
from tofrom.source.syntax import descendants, text_of, tree_of
from tofrom.toolchain.build import is_source

SOLVERS = Path(__file__).parents[1] / "tests" / "programs" / "solvers"
NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eEdD][-+]?\d+)?")
RUNS_OF_ORIGINAL = 3
TIMES_THE_ORIGINAL = 5  # after that long, and ten seconds more, a mutant is taken not to end

CAUGHT = "output changes, caught"
MISSED = "output changes, MISSED"
SILENT = "same output, silent"


class Program(NamedTuple):
    source: Path
    flags: list[str]
    arguments: list[str]

    @classmethod
    def parse(cls, text: str) -> "Program":
        source, *words = shlex.split(text)
        split = words.index("--") if "--" in words else len(words)
        return cls(Path(source).absolute(), words[:split], words[split + 1 :])

    def files(self) -> list[Path]:
        folder = self.source.parent
        found = [self.source, *(folder / each for each in self.flags if is_source(each))]
        for path in found:
            found += [
                included
                for included in dict.fromkeys(folder / name for name in included_names(path))
                if included not in found and included.is_file()
            ]
        return [path for path in found if path.parent == folder]

    def run(self, mutant: Mutant | None, timeout: float | None) -> tofrom.Result:
        """Among links to the files of its folder and the one above, so that relative paths hold."""
        folder = self.source.parent
        with tempfile.TemporaryDirectory() as scratch:
            copy = Path(scratch, folder.name)
            copy.mkdir()
            if mutant:
                (copy / mutant.source.name).write_bytes(mutant.content)
            for original, mirror in ((folder, copy), (folder.parent, copy.parent)):
                for name in set(os.listdir(original)) - set(os.listdir(mirror)):
                    (mirror / name).symlink_to(original / name)
            flags = ["-fopenmp-version=52", *self.flags]
            return tofrom.run(
                self.source.name, *self.arguments, cflags=flags, cwd=copy, timeout=timeout
            )


def included_names(path: Path) -> list[str]:
    file = source_file(str(path))
    return [
        text_of(file, child).strip("\"'")
        for node in descendants(tree_of(file))
        if node.type in ("preproc_include", "include_statement")
        for child in node.named_children
    ]


class Original:
    """What the unmutated program does."""

    def __init__(self, program: Program, timeout: float) -> None:
        self.program = program
        start = time.monotonic()
        first = program.run(None, timeout)
        self.seconds = time.monotonic() - start
        if first.errors or (first.returncode and not first.warnings):
            raise UsageError(f"it is not a correct program:\n{first.stderr}")
        self._warnings = Counter(each.kind for each in first.warnings)
        self._varying: set[tuple[str, int]] = set()
        self._varying_lines: set[str] = set()
        for _ in range(RUNS_OF_ORIGINAL - 1):
            self._note_differences(first.stdout, program.run(None, timeout).stdout)
        self.lines = self.steady_lines(first.stdout)

    def _note_differences(self, one: str, other: str) -> None:
        """A number is known by the words of its line, and by its place among the line's numbers."""
        for left, right in zip(one.splitlines(), other.splitlines(), strict=False):
            if words_of(left) != words_of(right):
                self._varying_lines |= {words_of(left), words_of(right)}
            pairs = enumerate(zip(NUMBER.findall(left), NUMBER.findall(right), strict=False))
            self._varying |= {(words_of(left), at) for at, pair in pairs if pair[0] != pair[1]}

    def steady_lines(self, output: str) -> list[tuple[str, list[str]]]:
        lines = [(words_of(line), NUMBER.findall(line)) for line in output.splitlines()]
        return [
            (words, [each for at, each in enumerate(numbers) if (words, at) not in self._varying])
            for words, numbers in lines
            if words not in self._varying_lines
        ]

    def outcome_of(self, mutant: Mutant) -> str:
        try:
            result = self.program.run(mutant, TIMES_THE_ORIGINAL * self.seconds + 10)
        except UsageError:
            return "does not build"
        except subprocess.TimeoutExpired:
            print(f"does not end: {mutant}", flush=True)
            return "does not end"
        is_noticed = bool(Counter(e.kind for e in result.errors + result.warnings) - self._warnings)
        lines = self.steady_lines(result.stdout)
        has_failed = result.returncode and not (result.errors or result.warnings)
        if is_noticed:
            return CAUGHT if lines != self.lines else "same output, with a finding"
        if lines != self.lines or has_failed:
            news = next((each for each in lines if each not in self.lines), "")
            print(f"missed: {mutant}; status {result.returncode} {news}", flush=True)
            return MISSED
        if mutant.change not in MAPPING_CHANGES:
            print(f"silent: {mutant}", flush=True)
        return SILENT


def words_of(line: str) -> str:
    return " ".join(NUMBER.sub(" # ", line).split())


def chosen_mutants(program: Program, options: argparse.Namespace) -> list[Mutant]:
    """With --most, the kinds take turns, so that the many map clauses do not crowd out the rest."""
    found = [each for path in program.files() for each in mutants(path)]
    found = [each for each in found if not options.kind or each.change in options.kind]
    if options.most is None:
        return found
    random.Random(f"{options.seed} {program.source.parent.name}/{program.source.name}").shuffle(
        found
    )
    seen: Counter[str] = Counter()
    turns = {}
    for each in found:
        turns[each] = seen[each.change]
        seen[each.change] += 1
    return sorted(found, key=turns.__getitem__)[: options.most]


def outcomes_of(program: Program, options: argparse.Namespace) -> list[tuple[str, str]]:
    """The kind and the outcome of each mutant."""
    chosen = chosen_mutants(program, options)
    try:
        original = Original(program, options.timeout) if chosen else None
    except (UsageError, subprocess.TimeoutExpired) as error:
        print(f"left out {program.source}: {error}", flush=True)
        return []
    return [(each.change, original.outcome_of(each)) for each in chosen]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        fromfile_prefix_chars="@",
    )
    add = parser.add_argument
    add("programs", nargs="*", metavar="PROGRAM")
    add("--most", type=int, metavar="N", help="try at most this many mutants of each program")
    add("--seed", type=int, default=0, help="of that choice")
    add("--kind", action="append", help="try only this kind of mutant; may repeat")
    add("--jobs", type=int, default=os.cpu_count(), help="how many programs to try at once")
    add("--timeout", type=float, default=120, help="seconds to build and run an original")
    add("--list", action="store_true", help="name the mutants, and run nothing")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    programs = [Program.parse(each) for each in options.programs if each.strip()]
    programs = programs or [Program(path, [], []) for path in sorted(SOLVERS.iterdir())]
    if missing := [each.source for each in programs if not each.source.is_file()]:
        sys.exit(f"{missing[0]}: no such file")
    if options.list:
        print(*(each for one in programs for each in chosen_mutants(one, options)), sep="\n")
        return 0
    with ThreadPoolExecutor(options.jobs) as pool:
        tried = list(filter(None, pool.map(lambda each: outcomes_of(each, options), programs)))
    counts = Counter(each for outcomes in tried for each in outcomes)
    print(f"{len(tried)} programs, {counts.total()} mutants")
    for outcome in sorted({outcome for _, outcome in counts}):
        kinds = {kind: count for (kind, each), count in sorted(counts.items()) if each == outcome}
        print(f"{sum(kinds.values()):5} {outcome}")
        for kind, count in kinds.items():
            print(f"{count:11} {kind}")
    return 1 if not tried or any(outcome == MISSED for _, outcome in counts) else 0


if __name__ == "__main__":
    sys.exit(main())
