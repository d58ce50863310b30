"""A program with 100 arrays, 40 directives and over 200 findings and notes."""


def source():
    lines = ["#include <stdio.h>", "enum { N = 512 };"]
    lines += [f"static double field{n}[N];" for n in range(100)]
    for kernel in range(40):
        written = f"field{kernel}"
        read = [f"field{40 + (3 * kernel + n) % 60}" for n in range(3)]
        work = 200000 if kernel == 23 else 1
        lines += [
            f"static double step{kernel}(void) {{",
            f"#pragma omp target map(tofrom: {', '.join(read[:2])}) "
            f"map({'to' if kernel % 4 else 'tofrom'}: {written}) \\",
            f"    map(tofrom: {read[2]})",
            f"  for (long i = 0; i < {work}L * N; i++)"
            f" {written}[i % N] += {' + '.join(f'{each}[i % N]' for each in read)} + 1;",
            f"  return {written}[1];",
            "}",
        ]
    lines += ["int main(void) {", "  double sum = 0;"]
    lines += [f"  sum += step{kernel}();" for kernel in range(40)]
    return "\n".join([*lines, '  printf("%g\\n", sum);', "}", ""])


def directive_line(kernel):
    return 102 + 6 * kernel + 2


SLOWEST_LINE = directive_line(23)
