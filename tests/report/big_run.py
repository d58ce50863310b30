"""A program with 100 arrays, 40 directives and over 70 findings and notes."""


def source():
    lines = ["#include <stdio.h>", "enum { N = 512 };"]
    lines += [f"static double field{n}[N];" for n in range(100)]
    for kernel in range(40):
        first, second, third = (f"field{n % 100}" for n in (kernel, 40 + kernel, 80 + kernel % 20))
        work = 200000 if kernel == 23 else 1
        lines += [
            f"static double step{kernel}(void) {{",
            f"#pragma omp target map({'to' if kernel % 4 else 'tofrom'}: {first}) \\",
            f"    map(tofrom: {second}) map(to: {third})",
            f"  for (long i = 0; i < {work}L * N; i++)"
            f" {first}[i % N] += {second}[i % N] + {third}[0] + 1;",
            f"  return {first}[1];",
            "}",
        ]
    lines += ["int main(void) {", "  double sum = 0;"]
    lines += [f"  sum += step{kernel}();" for kernel in range(40)]
    return "\n".join([*lines, '  printf("%g\\n", sum);', "}", ""])


SLOWEST_LINE = 102 + 6 * 23 + 2
