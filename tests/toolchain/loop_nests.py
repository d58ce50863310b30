"""Random loop nests, as one C program that works out for itself which elements each one uses.

With no argument, an element that a nest does not read is stale. With one, an element that it does
read is, and the host also reads one of the nest's results without fetching it.
"""

import random

_PRELUDE = """#include <stdio.h>
#include <stdlib.h>
#include <string.h>
enum { SIZE = 1 << 16, MIDDLE = SIZE / 2 };
static char was_read[SIZE], was_written[SIZE];
volatile int one = 1;
volatile double sink;
static int pick(const char *marks, int wanted, int from) {
  for (int i = 0; i < SIZE; i++)
    if (marks[(from + i) % SIZE] == wanted) return (from + i) % SIZE;
  abort();
}
"""
_FUNCTION = """
static void nest{number}(int plants) {{
  {element} *in = malloc(SIZE * sizeof *in), *out = calloc(SIZE, sizeof *out);
  int {sizes};
  for (int i = 0; i < SIZE; i++) in[i] = i % 11 + 1;
  memset(was_read, 0, SIZE), memset(was_written, 0, SIZE);
#define IN(index) (was_read[MIDDLE + (int)(index)] = 1)
#define OUT(index) was_written[index]
  {heads} {body} != 0;
#undef IN
#undef OUT
#define IN(index) in[MIDDLE + (int)(index)]
#define OUT(index) out[index]
#pragma omp target enter data map(to: in[0:SIZE], out[0:SIZE])
  in[pick(was_read, plants, MIDDLE + {place})] += 1;
#pragma omp {construct}
  {heads}
    {body}; // planted
#undef IN
#undef OUT
  sink = out[pick(was_written, plants, {place})]; // planted
#pragma omp target exit data map(release: in[0:SIZE]) map(from: out[0:SIZE])
  double sum = 0;
  for (int i = 0; i < SIZE; i++) sum += out[i] * (i % 97 + 1.0);
  printf("%.1f\\n", sum);
  free(in), free(out);
}}
"""
_CONSTRUCTS = [
    "target teams distribute parallel for",
    "target teams distribute parallel for simd",
    "target teams distribute",
    "target parallel for schedule(dynamic, 37)",
    "target parallel for schedule(static, 1)",
    "target simd",
]


def program(seed: int, nests: int) -> str:
    chance = random.Random(seed)
    calls = "".join(f"  nest{number}(count > 1);\n" for number in range(nests))
    functions = "".join(_nest(chance, number) for number in range(nests))
    return f"{_PRELUDE}{functions}int main(int count, char **arguments) {{\n{calls}}}\n"


def _nest(chance: random.Random, number: int) -> str:
    depth = chance.randint(1, 3)
    counts = [chance.choice([2, 3, 7]) for _ in range(depth - 1)]
    counts.append(chance.choice([5, 13, 32, 61, 200]))
    names = "ijk"[:depth]
    heads, position = [], "0"
    for name, count in zip(names, counts, strict=True):
        head, iteration = _loop(chance, name, chance.choice([str(count), f"n{name}"]))
        heads.append(head)
        position = f"({position}) * {count} + {iteration}"
    reads = " + ".join(f"IN({_index(chance, names)})" for _ in range(chance.randint(1, 3)))
    body = f"OUT(({position}) * {chance.choice([1, 1, 2, 3])} + 1) = ({reads})"
    if chance.random() < 0.3:
        body = f"if (({position}) % {chance.choice([2, 5, 40])} != 1) {body}"
    sizes = [f"n{name} = {count} * one" for name, count in zip(names, counts, strict=True)]
    collapse = chance.choice([depth, chance.randint(1, depth)])
    return _FUNCTION.format(
        number=number,
        element=chance.choice(["char", "short", "int", "float", "double"]),
        sizes=", ".join([*sizes, f"period = {chance.choice([1, 14, 50, -17])} * one"]),
        heads=" ".join(heads),
        body=body,
        construct=f"{chance.choice(_CONSTRUCTS)} collapse({collapse})",
        place=chance.randrange(300),
    )


def _loop(chance: random.Random, name: str, count: str) -> tuple[str, str]:
    """Its head, and the number of its current iteration."""
    kind = chance.choice(["int", "int", "long", "unsigned", "short"])
    low = chance.choice([3, 4] if kind == "unsigned" else [0, 1, -20])
    step = chance.choice([1, 1, 1, 2])
    high = f"{low} + {step} * {count}"
    if chance.random() < 0.25:
        head = f"for ({kind} {name} = {high}; {name} > {low}; {name} -= {step})"
        return head, f"((int){name} - ({low}) - 1) / {step}"
    head = f"for ({kind} {name} = {low}; {name} < {high}; {name} += {step})"
    return head, f"((int){name} - ({low})) / {step}"


def _index(chance: random.Random, names: str) -> str:
    terms = [f"{chance.choice([1, 1, -1, 2, 17])} * (int){name}" for name in names]
    inner = f"((int){names[-1]} + {chance.choice([0, 5, -30])})"
    terms[-1] = chance.choice(
        [
            *[terms[-1]] * 4,
            f"{inner} % period",
            f"{inner} / period",
            f"{inner} % 24",
            f"({inner} & 15)",
            f"({inner} >> 4)",
            f"(unsigned char)({inner} + 240)",
            f"(signed char)({inner} + 100) / 20",
            f"(int)((unsigned){inner} % 19u)",
        ]
    )
    return " + ".join(terms)
