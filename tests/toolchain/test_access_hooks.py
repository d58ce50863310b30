"""Which accesses reach which hooks, from which line."""

import pytest
from repeats import repeats_after

levels = pytest.mark.parametrize("level", repeats_after("-O1", "-O0", "-O3"))


@levels
def test_reads_writes_and_copies_in_c(record, level):
    record(
        """
        #include <string.h>
        struct pair { int a; char b; };
        struct { int x, y; struct pair p, q; unsigned low : 3, high : 5; char c; long double e; } s;
        struct pair elsewhere;
        volatile int sink;
        __attribute__((noinline)) int first(struct pair pair) { return pair.a; }
        int main(int count, char **arguments) {
          watch(&s, sizeof s, STALE);
          sink = s.x;                       // hooks: load 0:4
          s.y = s.x;                        // hooks: load 0:4, store 4:4
          s.p = s.q;                        // hooks: copy-from 16:8, store 8:8
          elsewhere = s.q;                  // hooks: copy-from 16:8
          memmove(&s.p, &s.q, count);       // hooks: copy-from 16:1, store 8:1
          memset(&s.q, 0, 5);               // hooks: store 16:5
          sink = first(s.p);
          s.low = 1;                        // hooks: store 24:1
          sink = s.high;                    // hooks: load 24:1
          s.c++;                            // hooks: load 25:1, store 25:1
          s.e = 1;                          // hooks: store 32:10
          __atomic_fetch_add(&s.x, 1, 5);   // hooks: load 0:4, store 0:4
          sink = count > 1 ? s.y : 0;
          watch(&s, sizeof s, SHARED);
          s.y += s.x;                       // hooks: store 4:4
          watch(&s, sizeof s, CLEAN);
          s.y += s.x;
        }
        """,
        level,
    ).assert_as_annotated()


def test_the_store_hook_sees_an_unaligned_tail(record):
    record(
        """
        struct __attribute__((packed, aligned(4))) { char pad[3]; long value; } s;
        int main(int count, char **arguments) {
          watch(&s, sizeof s, CLEAN);
          watch((char *)&s + 10, 1, STALE);
          s.value = count; // hooks: store 3:8
        }
        """
    ).assert_as_annotated()


def test_a_struct_copy_passes_state_on_or_in_a_loop_reads_the_members_used(record):
    record(
        """
        struct point { double x, y, z; } points[2];
        volatile double sink;
        int main(int count, char **arguments) {
          watch(points, sizeof points, STALE);
          struct point first = points[count - 1]; // hooks: copy-from 0:24
          sink = first.x * 2;
          for (volatile int i = 0; i < count; i++) {
            struct point point = points[count]; // hooks: load 32:8
            sink = point.y * 2;
            if (count > 1) sink = point.z * 2;
            if (count > 0) sink = point.x * 2; // hooks: late 24:8
          }
        }
        """,
        "-O2",
    ).assert_as_annotated()


@levels
def test_a_launch_reads_only_section_lengths(record, level):
    record(
        """
        struct queue { int length; int *items; int size() const { return length; } };
        struct { queue q; int step, section; double *data; } s = {{1}, 1, 1};
        double scale, *pointer;
        struct Guard { ~Guard() { pointer = nullptr; } };
        int main() {
          Guard guard;
          watch(&s, sizeof s, STALE), watch(&scale, 8, STALE), watch(&pointer, 8, STALE);
        #pragma omp target teams distribute parallel for
          for (int i = 0; i < s.q.length; i += s.step) pointer[i] = scale;
        #pragma omp target teams distribute parallel for map(s.data[0:1])
          for (int i = 0; i < s.q.size(); i++) s.data[i] = scale;
        #pragma omp target nowait
          pointer[0] = scale;
        #pragma omp taskwait
        #pragma omp target update to(s.data[0:s.section]) // hooks: load 20:4
          watch(&pointer, 8, CLEAN);
        }
        """,
        level,
        "-w",
        name="main.cpp",
        PRETEND_TO_LAUNCH="1",
    ).assert_as_annotated()


@pytest.mark.fortran
@levels
def test_reads_writes_and_copies_in_fortran(record, level):
    record(
        """
        program main
          type block
            sequence
            integer :: n, m, a(20), b(20)
            complex :: z
          end type
          type(block), target :: s
          integer :: i
          s%n = 20
          call watch(s, 176, 2)
          s%m = s%n                          ! hooks: load 0:4, store 4:4
          s%a = s%b                          ! hooks: copy-from 88:80, store 8:80
          do i = 1, 2
            s%a(i) = s%b(i)                  ! hooks: load 88:8, store 8:8
          end do
          s%a(1:20:10) = 7                   ! hooks: store 8:4, store 48:4
          s%m = sum(s%b(2:3))                ! hooks: load 92:8, store 4:4
          s%m = dot_product(s%a, s%b)        ! hooks: load 8:160, store 4:4
          s%m = int(abs(s%z))                ! hooks: load 168:8, store 4:4
          !$omp target teams distribute parallel do
          do i = 1, s%n
            s%a(i) = i
          end do
        end program
        """,
        level,
        name="main.f90",
        PRETEND_TO_LAUNCH="1",
    ).assert_as_annotated()


@levels
def test_only_escaping_locals_get_stack_hooks(record, level):
    recording = record(
        """
        #include <stdio.h>
        struct big { char bytes[40]; };
        void *volatile seen;
        __attribute__((noinline)) void by_value(struct big big) { seen = &big; }
        int main(int count, char **arguments) {
          int kept[7] = {0};
          char shown[24];
          seen = shown;
          for (int round = 1; round <= 2; round++) {
            double automatic[count * round];
            seen = automatic;
          }
          by_value((struct big){0});
          return kept[count];
        }
        """,
        level,
        RECORD_STACK="1",
    )
    begun, ended = recording.lines("begin"), recording.lines("end")
    assert [size for _, size in begun] == ["24", "8", "16", "40"]
    assert sorted(begun) == sorted(ended)


@pytest.mark.fortran
def test_automatic_arrays_get_stack_hooks(record):
    recording = record(
        """
        subroutine work(n)
          integer :: n
          real(8) :: scratch(n)
          !$omp target enter data map(alloc: scratch)
        end subroutine
        program main
          call work(5 + command_argument_count())
        end program
        """,
        name="main.f90",
        RECORD_STACK="1",
    )
    assert "40" in [size for _, size in recording.lines("begin")]
    assert sorted(recording.lines("begin")) == sorted(recording.lines("end"))


@pytest.mark.parametrize("level", repeats_after("-O2", "-O0"))
def test_only_written_implicit_scalars_are_announced(record, level):
    recording = record(
        """
        int main(void) {
          int read = 1, sum = 2, chosen = 3, i = 4, combined = 5, nested = 6, shared = 7, v[4];
        #pragma omp target firstprivate(chosen)
          for (i = 0; i < 4; i++) sum += read + chosen++;
        #pragma omp target teams distribute parallel for
          for (i = 0; i < 4; i++) combined = v[i] = read;
        #pragma omp target
        #pragma omp parallel for firstprivate(nested) reduction(+: shared)
          for (i = 0; i < 4; i++) shared += nested++;
        }
        """,
        level,
        PRETEND_TO_LAUNCH="1",
    )
    assert [(value, size) for value, size, _ in recording.lines("scalar")] == [
        ("2", "4"),
        ("5", "4"),
        ("7", "4"),
    ]


@pytest.mark.fortran
def test_written_scalars_are_announced_in_fortran(record):
    recording = record(
        """
        subroutine work(v)
          integer :: v(4), total, i, j, seen, last
          total = 2; i = 3; j = 4; seen = 5; last = 6
          !$omp target
          do i = 1, 4
            total = total + v(i) + seen
          end do
          !$omp end target
          !$omp target teams distribute parallel do
          do i = 1, 4
            do j = 1, 4
              last = v(j) + seen
            end do
          end do
        end subroutine
        program main
          integer :: v(4)
          call work(v)
        end program
        """,
        name="main.f90",
        PRETEND_TO_LAUNCH="1",
    )
    assert [value for value, _, _ in recording.lines("scalar")] == ["2", "6"]


def test_the_module_record_lists_globals_and_requirements(record):
    source = """
        #pragma omp requires unified_shared_memory
        double table[5];
        int main(void) {
          static short counts[3];
        #pragma omp target enter data map(to: table, counts)
        }
        """
    checked = record(source, RECORD_MODULES="1")
    assert checked.lines("module") == [["1", "8"]]
    assert sorted(checked.lines("global")) == [["counts", "6"], ["table", "40"]]
    assert record(source, check=False, RECORD_MODULES="1").lines("module") == [["0", "8"]]
