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
