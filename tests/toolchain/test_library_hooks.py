"""Reads and writes by libraries that were built without checks."""

import pytest
from repeats import repeats_after

from tofrom.toolchain.instrument import formats


@pytest.mark.parametrize("flags", [["-O0", "-fno-builtin"], ["-O2"]], ids=" ".join)
def test_the_c_library(record, flags):
    record(
        r"""
        #include <stdio.h>
        #include <string.h>
        #include <unistd.h>
        struct { char text[16], other[16]; int n; double x; } s = {"abc", "abd"};
        volatile long sink;
        int main(void) {
          FILE *file = tmpfile();
          watch(&s, sizeof s, STALE);
          sink = strlen(s.text);                    // hooks: load 0:4
          sink = strcmp(s.text, s.other);           // hooks: load 0:3, load 16:3
          sink = memcmp(s.text, s.other, 16);       // hooks: output 0:3, output 16:3
          strcpy(s.other, s.text);                  // hooks: load 0:4, store 16:4
          memcpy(s.other, s.text, 9);               // hooks: copy-from 0:9, store 16:9
          fprintf(file, "%d %.2s %s\n", 1, s.other, s.text); // hooks: load 0:4
          fwrite(s.text, 2, 3, file);               // hooks: output 0:6
          rewind(file);
          sink = !fgets(s.other, 16, file);         // hooks: store 16:10
          sink = fread(s.text, 4, 4, file);         // hooks: store 0:4
          sink = !fgets(s.other, 16, file);
          sink = pread(fileno(file), s.text, 16, 10); // hooks: store 0:5
          sink = read(-1, s.text, 16);
          snprintf(s.text, 4, "%ld", 123456 + sink); // hooks: store 0:4
          sscanf("1 2 ab x", "%d %*d %s %lf", &s.n, s.text, &s.x); // hooks: store 32:4, store 0:3
        }
        """,
        *flags,
    ).assert_as_annotated()


@pytest.mark.parametrize(
    "flags", repeats_after("-O2", "-O0 -fno-builtin", "-O2 -D_FORTIFY_SOURCE=2")
)
def test_results_that_the_c_library_stores_through_pointers(record, flags):
    record(
        r"""
        #include <math.h>
        #include <stdio.h>
        #include <stdlib.h>
        #include <string.h>
        #include <sys/socket.h>
        #include <sys/time.h>
        #include <time.h>
        struct {
          double x, y; int n; float f; char *end; struct timespec when; char text[16];
          unsigned short seed[4]; size_t room;
        } s = {.text = "12"};
        volatile double sink = 2.5;
        int main(int count, char **arguments) {
          int pair[2];
          socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
          FILE *file = fmemopen("ab\n", 3, "r");
          watch(&s, sizeof s, STALE);
          sincos(sink, &s.x, &s.y);                  // hooks: store 0:16
          sink = frexp(sink, &s.n);                  // hooks: store 16:4
          sink = modff(sink, &s.f);                  // hooks: store 20:4
          sink = remquo(sink, 2, &s.n);              // hooks: store 16:4
          sink = lgamma_r(sink, &s.n);               // hooks: store 16:4
          sink = strtod(s.text, &s.end);             // hooks: load 48:1, store 24:8
          sink = strtol("7", count > 5 ? &s.end : NULL, 10);
          sink = time(&s.when.tv_sec);               // hooks: store 32:8
          gettimeofday((void *)&s.when, NULL);       // hooks: store 32:16
          clock_gettime(CLOCK_MONOTONIC, &s.when);   // hooks: store 32:16
          clock_gettime(1234, &s.when);
          sink = rand_r((unsigned *)&s.n);           // hooks: load 16:4, store 16:4
          sink = erand48(s.seed);                    // hooks: load 64:6, store 64:6
          strncat(s.text, "3456", count + 1);        // hooks: store 48:5
          send(pair[0], s.text, 3, 0);               // hooks: output 48:3
          sink = recv(pair[1], s.text, 8 * count, 0); // hooks: store 48:3
          sprintf(s.text, "%d", count);              // hooks: store 48:2
          rewind(file);
          sink = fread(s.text, 1, count, file);      // hooks: store 48:1
          char *line = s.text;
          size_t room = sizeof s.text;
          sink = getline(&line, &room, file);        // hooks: store 48:3
          sink = getline(&line, &room, file);
        }
        """,
        "-D_GNU_SOURCE",
        "-lm",
        *flags.split(),
    ).assert_as_annotated()


def test_a_function_that_only_shares_a_name_is_left_alone(record, tmp_path):
    (tmp_path / "other.c").write_text("double read(double value) { return value; }")
    recording = record(
        """
        #include <stdio.h>
        double read(double value);
        int main(void) { printf("%.0f", read(3)); }
        """,
        str(tmp_path / "other.c"),
    )
    assert recording.stdout == "3"


def test_cxx_streams(record):
    record(
        """
        #include <sstream>
        struct { double real; int number; char bytes[4]; } s;
        int main() {
          std::stringstream stream("1.5 2 abc");
          watch(&s, sizeof s, STALE);
          stream >> s.real >> s.number; // hooks: store 0:12
          stream.read(s.bytes, 3);      // hooks: store 12:3
          stream.write(s.bytes, 2);     // hooks: output 12:2
        }
        """,
        name="main.cpp",
    ).assert_as_annotated()


@pytest.mark.fortran
@pytest.mark.parametrize("level", repeats_after("-O2", "-O0"))
def test_fortran_input_output_and_intrinsics(record, level):
    record(
        """
        program main
          type block
            sequence
            real :: a(2, 2), b(2, 2)
            integer :: n
          end type
          type(block), target :: s
          character(80) :: text
          real :: product(2, 2)
          s%a = 1; s%b = 2
          call watch(s, 36, 2)
          write(text, *) s%a(1, :)               ! hooks: load 0:4, load 8:4
          text = '1 2 3'
          read(text, *) s%n, s%b(:, 2)           ! hooks: store 32:4, store 24:8
          open(10, status='scratch', form='unformatted')
          write(10) s%a                          ! hooks: output 0:16
          call random_number(s%b)                ! hooks: store 16:16
          product = matmul(s%a, s%b)             ! hooks: load 0:32
          write(10) product, maxval(s%b)         ! hooks: load 16:16
        end program
        """,
        level,
        name="main.f90",
    ).assert_as_annotated()


@pytest.mark.fortran
@pytest.mark.parametrize("level", repeats_after("-O2", "-O0"))
def test_fortran_searches_strings_and_subroutines(record, level):
    record(
        """
        program main
          type block
            sequence
            integer :: k(3, 2), v(4), clock(8)
            character(8) :: word, lines(2)
            real :: seconds
          end type
          type(block), target :: s
          logical :: odd(3, 2)
          integer :: n
          s%k = reshape([1, 2, 3, 4, 5, 6], [3, 2]); s%v = 7; s%word = '12'; s%lines = '3'
          odd = mod(s%k, 2) == 1 .and. s%k < 5
          open(10, status='scratch', form='unformatted')
          call watch(s, 100, 2)
          write(10) findloc(s%k, 4)                    ! hooks: load 0:16
          write(10) findloc(s%k, 9)                    ! hooks: load 0:24
          write(10) findloc(s%k, 5, back=.true.)       ! hooks: load 16:8
          write(10) findloc(s%k, 2, dim=1)             ! hooks: load 0:8, load 12:12
          write(10) findloc(s%k, 3, mask=odd)          ! hooks: load 0:4, load 8:4
          write(10) reduce(s%v, add)                   ! hooks: load 24:16
          write(10) unpack(s%v, odd, s%k) ! hooks: output 24:8, output 4:4, output 12:12
          write(10) adjustr(s%word)                    ! hooks: output 72:8
          write(10) scan(s%word, '2')                  ! hooks: output 72:8
          write(10) repeat(s%word, 2)                  ! hooks: output 72:8
          read(s%word, *) n                            ! hooks: output 72:8
          read(s%lines, *) n                           ! hooks: output 80:8
          write(s%word, '(I3)') n                      ! hooks: store 72:8
          call date_and_time(s%word, values=s%clock)   ! hooks: store 40:40
          call get_command_argument(0, s%word, s%v(1)) ! hooks: store 72:8, store 24:4
          call random_seed(size=s%v(2))                ! hooks: store 28:4
          call cpu_time(s%seconds)                     ! hooks: store 96:4
          call system_clock(s%v(3))                    ! hooks: store 32:4
          call mvbits(n, 0, 2, s%v(4), 0)              ! hooks: load 36:4, store 36:4
        contains
          pure integer function add(a, b)
            integer, value :: a, b
            add = a + b
          end function
        end program
        """,
        level,
        name="main.f90",
    ).assert_as_annotated()


@pytest.mark.fortran
def test_an_end_off_shift_drops_other_elements_in_each_column(record):
    record(
        """
        program main
          integer, target :: k(3, 2) = 1
          open(10, status='scratch', form='unformatted')
          call watch(k, 24, 2)
          write(10) eoshift(k, [1, -2]) ! hooks: output 4:12
        end program
        """,
        "-O0",
        name="main.f90",
    ).assert_as_annotated()


@pytest.mark.parametrize(
    ("format_", "positions"),
    [(b"%s %% %*d %-8s", [0, 3]), (b"%.*s %ls %s", [3]), (b"%2$s %1$s", []), (b"100%", [])],
)
def test_printed_strings(format_, positions):
    assert list(formats.printed_strings(format_)) == positions


@pytest.mark.parametrize(
    ("format_", "sizes"),
    [
        (b"%hd %*s %lu %f %3c", [2, 8, 4, 3]),
        (b"%[^]%d] %d", [0, 4]),
        (b"%d%n%d", [4]),
        (b"%ms", []),
    ],
)
def test_scanned_sizes(format_, sizes):
    assert list(formats.scanned_sizes(format_)) == sizes
