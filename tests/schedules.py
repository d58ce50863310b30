"""C programs that try every schedule on many index types, bounds, strides and chunks.

The directives are chosen here, and the numbers by the program itself, so one build tries thousands.
"""

import random

TYPES = {
    "int": ("INT_MIN", "INT_MAX"),
    "unsigned": ("0", "UINT_MAX"),
    "long": ("LONG_MIN", "LONG_MAX"),
    "unsigned long": ("0", "ULONG_MAX"),
    "short": ("SHRT_MIN", "SHRT_MAX"),
    "unsigned char": ("0", "UCHAR_MAX"),
}
_TEAMS = "target teams distribute"
_SHAPE = "num_teams(teams) thread_limit(threads)"
# These have no more chunks than the program chooses, however long the loop is.
FEW_CHUNKS = [
    f"{_TEAMS} parallel for {_SHAPE}",
    f"{_TEAMS} {_SHAPE} dist_schedule(static, outer)",
    f"{_TEAMS} parallel for {_SHAPE} dist_schedule(static, outer) schedule(static, inner)",
    "target parallel for num_threads(threads) schedule(static, inner)",
    "target parallel for num_threads(threads) schedule(dynamic, inner)",
]
DIRECTIVES = [
    *FEW_CHUNKS,
    f"{_TEAMS} {_SHAPE}",
    f"{_TEAMS} parallel for {_SHAPE} schedule(static, 1)",
    f"{_TEAMS} parallel for simd {_SHAPE} dist_schedule(static, outer) schedule(simd: static, 1)",
    f"{_TEAMS} parallel for {_SHAPE} schedule(guided, inner)",
    f"{_TEAMS} parallel for {_SHAPE} dist_schedule(static, outer) schedule(runtime)",
    "target parallel for num_threads(threads) schedule(static)",
    "target parallel for num_threads(threads) schedule(auto) ordered",
]

_PROGRAM = r"""
#include <limits.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
typedef unsigned long word;
typedef __int128 wide;
static word any(word end) { return ((word)lrand48() << 33 ^ lrand48() << 16 ^ lrand48()) % end; }
KERNELS
int main(void) {
  srand48(SEED);
  for (int round = 0; round < ROUNDS; round++) {
    CALLS
  }
  puts("done");
}
"""

# A loop begins or ends at a limit of its type, or lies anywhere. It may end one step short of it.
_SHORT = r"""
static void NAME(void) {
  wide least = LEAST, most = MOST;
  long step = 1 + any(3) * any(4), count = any(4) ? any(18) : any(1500 / step);
  if ((count + 1) * step > most - least) count = 3;
  wide room = most - least - count * step, low = least + (any(2) ? any(2) * room : any(room));
  TYPE first = low + (DOWN ? count * step : 0), end = low + (DOWN ? 0 : count * step), last = 0;
  int teams = 1 + any(9), threads = 1 + any(any(2) ? 4 : 70), seen[1500] = {0}, wrong = 0;
  int outer = any(5) ? 1 + any(40) : INT_MAX - any(2), inner = any(5) ? 1 + any(9) : INT_MAX;
#pragma omp DIRECTIVE map(seen, last) lastprivate(last)
  for (TYPE i = first; DOWN_TEST; i DOWN_STEP step) {
    seen[(DOWN ? (word)first - i : (word)i - first) / step] += ASKS;
    last = i;
  }
  for (int i = 0; i < 1500; i++) wrong |= seen[i] != (i < count);
  if (wrong || (count && last != (TYPE)(DOWN ? end + step : end - step)))
    printf("TYPE from %ld, %ld by %ld, %d %d, %d %d: DIRECTIVE\n", (long)first, count, step, teams,
           threads, outer, inner);
}
"""

# The optimiser sums each chunk in a moment.
_LONG = r"""
static void NAME(void) {
  word most = MOST, count = most - (any(2) ? any(3) : any(most / 2)), sum = 0;
  TYPE end = count, last = 0;
  int teams = 1 + any(9), threads = 1 + any(70);
  long outer = count / (2 + any(30)) + any(3), inner = outer / (1 + any(30));
#pragma omp DIRECTIVE reduction(+: sum) map(last) lastprivate(last)
  for (TYPE i = 0; i < end; i++) sum++, last = i;
  if (sum != count || last != end - 1)
    printf("TYPE to %lu, %d %d, %ld %ld: DIRECTIVE\n", count, teams, threads, outer, inner);
}
"""


def short_loops(seed: int, rounds: int) -> str:
    chance = random.Random(seed)
    types = chance.sample(list(TYPES) * 2, len(DIRECTIVES))
    kernels = []
    for type_, directive in zip(types, DIRECTIVES, strict=True):
        is_down = chance.random() < 0.4
        words = {
            "DOWN_TEST": "i > end" if is_down else "i < end",
            "DOWN_STEP": "-=" if is_down else "+=",
            "DOWN": str(int(is_down)),
            "ASKS": chance.choice(["1", "omp_get_thread_num() < threads"]),
        }
        kernels.append(_filled(_SHORT, type_, directive, words))
    return _program(kernels, seed, rounds)


def long_loops(seed: int, rounds: int) -> str:
    kernels = [_filled(_LONG, type_, each, {}) for type_ in list(TYPES)[:4] for each in FEW_CHUNKS]
    return _program(kernels, seed, rounds)


def _filled(text: str, type_: str, directive: str, words: dict[str, str]) -> str:
    least, most = TYPES[type_]
    words = words | {"TYPE": type_, "LEAST": least, "MOST": most, "DIRECTIVE": directive}
    for word, replacement in words.items():
        text = text.replace(word, replacement)
    return text


def _program(kernels: list[str], seed: int, rounds: int) -> str:
    names = [f"kernel{number}" for number in range(len(kernels))]
    definitions = "".join(text.replace("NAME", names[at]) for at, text in enumerate(kernels))
    text = _PROGRAM.replace("KERNELS", definitions).replace("CALLS", "();".join([*names, ""]))
    return text.replace("SEED", str(seed)).replace("ROUNDS", str(rounds))
