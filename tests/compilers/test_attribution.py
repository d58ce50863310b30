"""What the compilers refuse or get wrong, and we can only say so."""

import os
import subprocess

import pytest

from tofrom.toolchain.llvm import find_llvm


@pytest.mark.fortran
@pytest.mark.parametrize(
    "code",
    [
        "a = missing(1)%b",
        "!$omp parallel\na = 1",
        "!$omp target update from(a) depend(in: a)\n"
        "!$omp parallel default(none)\na = 1\n!$omp end parallel",
    ],
)
def test_the_programs_own_error_is_not_the_compilers(write_source, shell, tmp_path, code):
    source = write_source(f"subroutine s(a)\n{code}\nend\n", "main.f90")
    run = shell("tofrom-fortran", "-c", source, cwd=tmp_path, status=1)
    assert "compiler-fault" not in run.stderr
    assert "main.f90:" in run.stderr
    assert "tofrom-" not in run.stderr


@pytest.mark.fortran
def test_a_broadcast_that_needs_more_than_bytes_is_refused(write_source, shell, tmp_path):
    text = """
        subroutine s()
          integer, allocatable :: v(:)
          !$omp target parallel private(v)
          !$omp single
          v = [1, 2]
          !$omp end single copyprivate(v)
          !$omp end target parallel
        end
    """
    run = shell("tofrom-fortran", "-c", write_source(text, "main.f90"), cwd=tmp_path, status=70)
    assert "`single` construct with `copyprivate`" in run.stderr


@pytest.mark.fortran
def test_a_program_that_plain_flang_built_gets_one_note(plain_offloading, write_source, run_source):
    source = write_source(
        "integer :: a(2)\n!$omp target\na = 1\n!$omp end target\nend\n", "main.f90"
    )
    llvm, program = find_llvm(fortran=True), source.with_suffix("")
    flags = ["-fopenmp", "-fopenmp-targets=x86_64-pc-linux-gnu", "-g", "-w"]
    flags += ["-Xoffload-linker", "--warn-unresolved-symbols"]
    flags += [f"-{each}{os.path.dirname(llvm.openmp_library)}" for each in ("L", "Wl,-rpath,")]
    subprocess.run([llvm.flang, *flags, source, "-o", program], check=True)
    result = run_source(program)
    (note,) = result.findings
    assert (note.kind, note.severity, result.returncode) == ("compiler-fault", "note", 0)
    assert "build with tofrom-fortran" in note.help


def test_a_virtual_call_on_a_mapped_object_is_the_compilers_fault(run_source):
    text = """
        #pragma omp begin declare target
        struct Law { virtual int flux() const { return 1; } };
        #pragma omp end declare target
        int main() {
          Law law, *pointer = &law;
          int flux;
        #pragma omp target map(to: law) map(from: flux)
          flux = pointer->flux();
          return flux;
        }
    """
    result = run_source(text, "main.cpp", cflags=["-O0"])
    assert ([finding.kind for finding in result.findings], result.returncode) == (
        ["compiler-fault"],
        70,
    )


def test_a_race_behind_an_ignored_nowait_argument_says_so(run_source):
    text = """
        int main(int count, char **words) {
          int x = 0;
        #pragma omp target nowait(count > 1) map(x)
          x++;
          return x > 1;
        }
    """
    (finding,) = run_source(text, cflags=["-fopenmp-version=60"]).findings
    assert "if count > 1 was false, this is the compiler's fault" in finding.history[-1]
