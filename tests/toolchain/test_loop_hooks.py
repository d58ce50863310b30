"""Range tests must give the hooks the same bytes as a check of each access would."""

import itertools

import pytest
from repeats import repeats_after

_HEADS = [
    "for (int i = low; i < high; i++)",
    "for (long i = low; i <= high; i += 3)",
    "for (int i = high; i > low; i--)",
    "for (unsigned i = high; i >= (unsigned)low; i -= 2)",
    "for (unsigned i = low; i != high; i++)",
]
_BODIES = [
    "*AT(i) = 1;",
    "*AT(2 * i + 1) = 2;",
    "*AT(200 - i) = *IN(i) + 1;",
    "if (i % 3) *AT(i) = 3;",
    "*AT(i * low) = *IN(i + 1) + *IN(i - 1);",
    "*AT((unsigned char)(i + 230)) = 4;",
    "{ *AT(i) = 5; if (i == high - 9) break; }",
    "*AT(7) = *AT(7) + *IN(i);",
]
_LOOPS = [f"{head} {body}" for head, body in itertools.product(_HEADS, _BODIES)]
_LOOPS += [
    "for (int *p = AT(low), *end = AT(high); p != end; p++) *p = 6;",
    "for (int *p = AT(high), *end = AT(low); p > end; p -= 2) *p = 7;",
]


@pytest.mark.parametrize("level", repeats_after("-O3", "-O1"))
def test_each_loop_reports_exactly_the_bytes_that_it_stores(record, level):
    functions = "\n".join(
        f"__attribute__((noinline)) void loop{number}(int *out, int *in, int low, int high) "
        f"{{ {loop} }}"
        for number, loop in enumerate(_LOOPS)
    )
    recording = record(
        f"""
#include <stdio.h>
#define AT(index) (out + (index))
#define IN(index) (in + (index))
{functions}
void (*loops[])(int *, int *, int, int) = {{{", ".join(f"loop{n}" for n in range(len(_LOOPS)))}}};
int memory[{len(_LOOPS)}][3][300], input[300];
int main(void) {{
  int highs[] = {{5, 14, 61}};
  for (int i = 0; i < 300; i++) input[i] = 1;
  watch(memory, sizeof memory, SHARED);
  for (int loop = 0; loop < {len(_LOOPS)}; loop++)
    for (int size = 0; size < 3; size++) loops[loop](memory[loop][size], input, 3, highs[size]);
  for (size_t i = 0; i < sizeof memory / 4; i++)
    if (((int *)memory)[i]) printf("changed %zu\\n", 4 * i);
}}
""",
        level,
    )
    changed = {int(offset) + byte for (offset,) in recording.lines("changed") for byte in range(4)}
    assert recording.bytes_of("store") == changed
    assert not recording.bytes_of("load")
    assert max(event.size for event in recording.events) == 58 * 4


@pytest.mark.parametrize("level", repeats_after("-O3", "-O1"))
def test_loops_report_only_the_reads_that_happen(record, level):
    record(
        """
        double a[100], b[100], c[100];
        int index_of[100];
        volatile double sink;
        int main(int one, char **arguments) {
          int n = 100 * one;
          watch(a, sizeof a, CLEAN), watch(a + 50, 8, STALE);
          double sum = 0;
          for (int i = 0; i < n; i++) sum += a[i];                // hooks: load 400:8
          for (int i = 0; i < n; i += 2) sum += a[i];             // hooks: load 400:8
          for (int i = 1; i < n; i += 2) sum += a[i];
          for (int i = 0; i < n; i += 25) sum += a[i];            // hooks: load 400:8
          for (int i = 0; i < n; i++) sum += i == 50 ? 0 : a[i];
          for (int i = 0; i < n; i++) if (b[i]) sum += a[50];
          for (int i = 0; i < n / 2; i++) sum += a[i];
          for (int i = 0; i <= n / 2; i++) sum += a[i];           // hooks: load 400:8
          for (int i = 0; i < n; i++) sum += a[index_of[i] + i];  // hooks: load 400:8
          for (int i = 0; i < n; i++) if (c[i]) sum += a[i * 1000000000000];
          sink = sum;
        }
        """,
        level,
    ).assert_as_annotated()


@pytest.mark.parametrize(("stale", "sizes"), [(0, [400]), (4, [4] * 100)])
def test_stores_wait_for_their_hook_unless_the_loop_may_read_stale_bytes(record, stale, sizes):
    recording = record(
        """
        #include <stdlib.h>
        int a[100], index_of[100];
        int main(int one, char **arguments) {
          watch(a, sizeof a, SHARED), watch(a + 99, atoi(getenv("STALE")), STALE);
          for (int i = 0; i < 100 * one; i++) a[i] = a[index_of[i]] + 1;
        }
        """,
        "-O2",
        STALE=str(stale),
    )
    assert [event.size for event in recording.events] == sizes
    assert [event.offset for event in recording.events] == list(range(0, 400, sizes[0]))


def test_conditional_stores_are_reported_in_runs(record):
    recording = record(
        """
        int a[100], b[100], skips[100];
        int main(int one, char **arguments) {
          watch(a, sizeof a, SHARED), watch(b, 4, SHARED);
          skips[30 * one] = skips[31] = skips[98] = 1;
          for (int i = 0; i < 100 * one; i++) if (!skips[i]) a[i] = i;
          for (int i = 100 * one - 1; i >= 0; i--) if (skips[i]) a[i] = i;
          for (int i = 0; i < 100 * one; i++) if (skips[i]) a[one] = i;
          for (int i = 0; i < 100 * one; i++) if (skips[i]) b[i] = i;
        }
        """,
        "-O2",
    )
    assert [event[1:] for event in recording.events] == [
        *[(0, 120, 5), (128, 264, 5), (396, 4, 5)],
        *[(392, 4, 6), (120, 8, 6)],
        (4, 4, 7),
    ]


def test_a_worksharing_loop_reports_one_range_for_each_thread(record):
    recording = record(
        """
        #include <stdlib.h>
        int main(int one, char **arguments) {
          int n = 1000 * one, *a = calloc(n, sizeof *a);
          watch(a, n * sizeof *a, SHARED);
        #pragma omp parallel for simd num_threads(2) firstprivate(a)
          for (int i = 0; i < n; i++) a[i] += 1;
        }
        """,
        "-O2",
        "-Werror",
    )
    assert sorted(event[:3] for event in recording.events) == [
        ("store", 0, 2000),
        ("store", 2000, 2000),
    ]


@pytest.mark.fortran
def test_an_assumed_shape_loop_reports_one_range(record):
    recording = record(
        """
        module work
        contains
          subroutine bump(a)
            real(8) :: a(:)
            integer :: i
            do i = 1, size(a)
              a(i) = a(i) + 1
            end do
          end subroutine
        end module
        program main
          use work
          real(8), allocatable :: a(:)
          allocate(a(100 + command_argument_count()), source=0d0)
          call watch(a, 800, 1)
          call bump(a)
        end program
        """,
        "-O2",
        name="main.f90",
    )
    assert recording.events == [("store", 0, 800, 7)]


def test_reading_back_a_store_keeps_the_range(record):
    recording = record(
        """
        int a[100], b[100];
        int main(int one, char **arguments) {
          watch(a, sizeof a, STALE);
          for (int i = 0; i < 100 * one; i++) a[i] = 0, a[i] += b[i];
        }
        """,
        "-O2",
    )
    assert recording.events == [("store", 0, 400, 4)]


def test_a_repeated_read_is_checked_again_only_after_a_call(record):
    record(
        """
        int a[2], b[2];
        __attribute__((noinline)) void elsewhere(void) { watch(a, sizeof a, STALE); }
        int main(int one, char **arguments) {
          watch(a, sizeof a, STALE);
          for (int i = 0; i < one; i++) {
            b[i] += a[i];  // hooks: load 0:4
            b[i] *= a[i];
            elsewhere();
            b[i] -= a[i];  // hooks: load 0:4
          }
        }
        """,
        "-O2",
    ).assert_as_annotated()
