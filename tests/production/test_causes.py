"""Each cause that has words of its own."""

import pytest

HEADERS = "#include <omp.h>\n#include <stdio.h>\n#include <stdlib.h>\n"

C_CASES = {
    "data on another device": (
        """int main() { int *a = (int *)calloc(8, 4);
        #pragma omp target enter data map(to: a[0:8]) device(0)
        #pragma omp target device(1)
          a[1] = 1;
        }""",
        "unmapped-access",
        "on device 0, but the kernel runs on device 1",
    ),
    "host function pointer": (
        """int twice(int x) { return 2 * x; }
        int main() { int (*volatile chosen)(int) = twice; int (*f)(int) = chosen, r = 0;
        #pragma omp target map(from: r) firstprivate(f)
          r = f(2);
        }""",
        "unmapped-access",
        "twice",
    ),
    "device address mapped again": (
        """int main() { int *d = (int *)omp_target_alloc(32, 0);
        #pragma omp target map(tofrom: d[0:8])
          d[0] = 1;
        }""",
        "map-overflow",
        "is_device_ptr(d)",
    ),
    "host pointer said to be the device's": (
        """int main() { int n = 8, *a = (int *)calloc(n, 4);
        #pragma omp target is_device_ptr(a)
          for (int i = 0; i < n; i++) a[i] = i;
        }""",
        "unmapped-access",
        "map(tofrom: a[0:n])",
    ),
    "declare target pointer": (
        """#pragma omp declare target
        int *table;
        #pragma omp end declare target
        int main() { int r; table = (int *)calloc(8, 4);
        #pragma omp target map(from: r)
          r = table[1];
        }""",
        "kernel-crash",
        "table, which is set on the host only",
    ),
    "host crash in a directive": (
        """struct Grid { int n; double *cells; };
        int main() { Grid *volatile g = nullptr;
        #pragma omp target enter data map(to: g->cells[0:g->n])
        }""",
        "map-overflow",
        "while it works out what this directive maps\n --> main.cpp:6",
    ),
    "missing reduction": (
        """int main() { double sum = 0;
        #pragma omp target teams distribute parallel for
          for (int i = 0; i < 99; i++) sum += i;
          printf("%g", sum);
        }""",
        "data-race",
        "reduction(+: sum)",
    ),
}


@pytest.mark.parametrize("cause", C_CASES)
def test_cause(cause, run_source):
    source, kind, words = C_CASES[cause]

    result = run_source(HEADERS + source, "main.cpp", options="--devices=2")

    assert result.findings[-1].kind == kind, result.stderr
    assert words in result.stderr


@pytest.mark.parametrize(
    "statement",
    [
        "print *, sum(a, mask=b > 0)",
        "print *, maxloc(a)",
        "b = cshift(a, 1); print *, b",
        "print *, pack(a, b > 0)",
        "write(*, nml=group)",
        "call show(a(1:8:2))",
    ],
)
def test_flangs_runtime_reads_are_seen(statement, run_source):
    source = f"""
        program main
          integer :: a(8), b(8)
          namelist /group/ a
          a = 1; b = 1
          !$omp target map(to: a)
          a = 2
          !$omp end target
          {statement}
        contains
          subroutine show(x)
            integer :: x(4)
            print *, x(2)
          end subroutine
        end
    """

    result = run_source(source, "main.f90")

    assert [each.kind for each in result.errors] == ["stale-read"], result.stderr
