"""Random worksharing loops in C and Fortran. Each checks its result, and says if it is wrong."""

import random
from typing import NamedTuple


class Loop(NamedTuple):
    directives: list[str]  # in C's words, outermost first
    rows: int  # of a collapsed loop, or 0
    count: int
    kind: int  # the size of the index
    has_last: bool


def loops(seed: int, count: int, *, fortran: bool = False) -> list[Loop]:
    chance = random.Random(seed)
    return [_loop(chance, fortran) for _ in range(count)]


def _loop(chance: random.Random, fortran: bool) -> Loop:
    def maybe(*clauses: str) -> str:
        return chance.choice([*clauses, *[""] * (len(clauses) // 2 + 1)])

    teams = chance.choice(["teams distribute", "teams distribute", "teams distribute", ""])
    threads = chance.choice(
        ["parallel for", "parallel for", "parallel for", "" if teams else "parallel for"]
    )
    name = f"{teams} {threads} {maybe('simd') if not fortran else ''}"
    clauses = ["reduction(+: sum)"]
    if teams:
        clauses += [maybe("num_teams(1)", "num_teams(3)", "num_teams(64)")]
        clauses += [maybe("thread_limit(1)", "thread_limit(2)", "thread_limit(128)")]
        clauses += [
            maybe(
                "dist_schedule(static)",
                *["dist_schedule(static, 1)", "dist_schedule(static, 7)"] * (not fortran),
            )
        ]
    if threads:
        kinds = [
            "static",
            "static, 1",
            "static, 1",
            "static, 5",
            "dynamic",
            "dynamic, 4",
            "guided",
            "auto",
        ]
        kinds += ["simd: static, 1"] * (not fortran)
        clauses += [maybe(*(f"schedule({kind})" for kind in kinds))]
        clauses += [maybe("num_threads(1)", "num_threads(3)", "if(parallel: one == 0)")]
    rows, has_last = chance.choice([0, 0, 3]), chance.random() < 0.3 and not fortran
    clauses += ["collapse(2)"] * bool(rows) + ["lastprivate(last)"] * has_last
    directive, maps = " ".join([*name.split(), *filter(None, clauses)]), "map(seen, sum, last)"
    is_combined = chance.random() < 0.7
    directives = [f"target {directive} {maps}"] if is_combined else [f"target {maps}", directive]
    return Loop(
        directives, rows, chance.choice([1, 2, 19, 100]), chance.choice([4, 4, 8]), has_last
    )


def c_program(seed: int, count: int) -> str:
    lines = ["#include <stdio.h>", "int main(int one, char **arguments) {"]
    for loop in loops(seed, count):
        rows, kind = loop.rows or 1, "int" if loop.kind == 4 else "long"
        total = rows * loop.count
        lines += ["{", f"int seen[{total + 1}] = {{0}}, sum = 0, last = -1, row = 0, wrong = 0;"]
        lines += [f"{kind} count = {loop.count} * one;"]
        lines += [f"#pragma omp {directive}" for directive in loop.directives]
        lines += [f"for (int row = 0; row < {rows}; row++)"] * bool(loop.rows)
        lines += [f"for ({kind} i = 0; i < count; i++)"]
        lines += [f"seen[{'last = ' * loop.has_last}row * count + i]++, sum++;"]
        lines += [f"for (int i = 0; i <= {total}; i++) wrong |= seen[i] != (i < {total});"]
        lines += [f"wrong |= sum != {total} || last != {total - 1 if loop.has_last else -1};"]
        lines += [f'if (wrong) printf("{total}: {"; ".join(loop.directives)}\\n");', "}"]
    return "\n".join([*lines, 'puts("done");', "}\n"])


def fortran_program(seed: int, count: int) -> str:
    lines = ["program main", "integer :: seen(301), sum, last, row, one, i4, count4"]
    lines += ["integer(8) :: i8, count8", "one = 1 + command_argument_count()"]
    for loop in loops(seed, count, fortran=True):
        total, index = (loop.rows or 1) * loop.count, f"i{loop.kind}"
        directives = [each.replace("parallel for", "parallel do") for each in loop.directives]
        lines += [f"seen = 0; sum = 0; row = 0; count{loop.kind} = {loop.count} * one"]
        lines += [f"!$omp {directive}" for directive in directives]
        lines += [f"do row = 0, {loop.rows - 1}"] * bool(loop.rows)
        place = f"seen(row * count{loop.kind} + {index})"
        lines += [f"do {index} = 1, count{loop.kind}", f"{place} = {place} + 1; sum = sum + 1"]
        lines += ["end do"] * (1 + bool(loop.rows)) + ["!$omp end target"] * (len(directives) - 1)
        lines += [
            f"if (any(seen(:{total}) /= 1) .or. seen({total + 1}) /= 0 .or. sum /= {total}) &"
        ]
        lines += [f"print '(a)', '{total}: {'; '.join(directives)}'"]
    return "\n".join([*lines, "print '(a)', 'done'", "end program\n"])
