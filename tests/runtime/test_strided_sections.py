"""Strided updates of every rank, stride and element size move just the elements that they name."""

import itertools
import math
import random

import pytest
from repeats import repeats_after

TYPES = ("char", "short", "int", "double", "struct three", "struct wide")
PRELUDE = """
#include <stdio.h>
#include <string.h>
struct three { char bytes[3]; };
struct wide { double words[5]; };
int zero;
static void show(const char *bytes, int count, int size) {
  for (int i = 0; i < count * size; i++)
    if (bytes[i]) printf("%d ", i);
  puts("");
}
"""


def subscript(rng, extent, *, is_constant, may_be_index):
    """Its text, and the indices that it stands for."""
    first = rng.randrange(extent)
    if may_be_index and rng.random() < 0.3:
        return f"[{first}]", [first]
    # Clang takes a section for contiguous unless it can see a stride above one.
    stride = rng.randint(2 if is_constant else 1, 3)
    length = rng.randint(1, (extent - 1 - first) // stride + 1)
    texts = [
        str(n) if is_constant or rng.random() < 0.7 else f"zero + {n}"
        for n in (first, length, stride)
    ]
    return f"[{':'.join(texts)}]", range(first, first + length * stride, stride)


def one_case(rng):
    """A block of C, and the line that it must print."""
    element = rng.choice(TYPES)
    size = {"char": 1, "short": 2, "int": 4, "double": 8, "struct three": 3, "struct wide": 40}[
        element
    ]
    extents = [rng.randint(2, 6) for _ in range(rng.randint(1, 4))]
    section = rng.randrange(len(extents))
    subscripts = [
        subscript(rng, extent, is_constant=at == section, may_be_index=at != section)
        for at, extent in enumerate(extents)
    ]
    shape = "".join(f"[{extent}]" for extent in extents)
    is_member = rng.random() < 0.3
    declaration = (
        f"struct {{ int before; {element} a{shape}; }} s" if is_member else f"{element} a{shape}"
    )
    whole, array = ("s", "s.a") if is_member else ("a", "a")
    code = f"""  {{
    static {declaration};
#pragma omp target data map(to: {whole})
    {{
#pragma omp target
      memset(&{array}, 1, sizeof {array});
#pragma omp target update from({array}{"".join(text for text, _ in subscripts)})
    }}
    show((char *)&{array}, {math.prod(extents)}, {size});
  }}
"""
    flat = [
        sum(index * math.prod(extents[at + 1 :]) for at, index in enumerate(indices))
        for indices in itertools.product(*(indices for _, indices in subscripts))
    ]
    return code, "".join(f"{size * each + byte} " for each in flat for byte in range(size))


@pytest.mark.parametrize("seed", repeats_after(0, 1))
def test_updates_match_the_model(run_source, seed):
    rng = random.Random(seed)
    cases = [one_case(rng) for _ in range(150)]
    source = PRELUDE + "int main(void) {\n" + "".join(code for code, _ in cases) + "}\n"
    result = run_source(source, cflags=["-O0"], options=["--no-check"])
    assert result.returncode == 0, result.stderr
    printed = result.stdout.splitlines()
    assert [code for (code, line), got in zip(cases, printed, strict=True) if got != line] == []
