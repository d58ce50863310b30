"""C programs whose `main` grows with a count, as generated code does."""


def _program(lines: list[str]) -> str:
    head = [
        "#include <stdlib.h>",
        "volatile int length = 100;",
        "int main(void) {",
        "int n = length;",
        # If Clang knew that `b` holds only zeros, it would delete some of the programs whole.
        "double *volatile unknown = calloc(n + 9000, 8);",
        "double *a = calloc(n + 9000, 8), *b = unknown, sum = 0;",
    ]
    return "\n".join([*head, *lines, "return sum + a[3] < 0;", "}\n"])


def statements(count: int) -> str:
    lines = [f"a[{7 * i % 8000}] = b[{i % 8000}] * a[{13 * i % 8000}] + {i};" for i in range(count)]
    return _program(["#pragma omp target map(a[0:9000], b[0:9000])", "{", *lines, "}"])


def loops(count: int) -> str:
    return _program(
        [f"for (int i = 0; i < n; i++) a[i] += b[i + {k % 50}] / 2;" for k in range(count)]
    )


def masked_loops(count: int) -> str:
    return _program(
        [f"for (int i = 0; i < n; i++) if (b[i] > {k}) a[i] += b[i + 1];" for k in range(count)]
    )


def kernels(count: int) -> str:
    directive = "#pragma omp target teams distribute parallel for map(a[0:n], b[0:n])"
    return _program(
        [f"{directive}\nfor (int i = 0; i < n; i++) a[i] = b[i] + {k};" for k in range(count)]
    )


def findings(count: int) -> str:
    kernel = ["#pragma omp target map(to: a[0:9000])", "for (int i = 0; i < 9000; i++) a[i] = 1;"]
    return _program(kernel + [f"sum += a[{i}];" for i in range(count)])


SHAPES = (statements, loops, masked_loops, kernels, findings)
