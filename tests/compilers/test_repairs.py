"""What the compilers get wrong, and the compiler commands repair."""

from pathlib import Path

import pytest
from fault_words import faults_in, program_of
from repeats import repeats_after

from tofrom.report.compiler_faults import registry

PROGRAMS = Path(__file__).parents[1] / "programs" / "compilers"


@pytest.mark.parametrize("level", repeats_after("-O2", "-O0"))
@pytest.mark.parametrize("path", sorted(PROGRAMS.iterdir()), ids=lambda path: path.name)
def test_program_does_what_its_comments_say(check_case, path, level):
    result = check_case(path, cflags=[level])
    noted = faults_in([each.message for each in result.findings if each.kind == "repaired"])
    assert noted >= {key for key in registry() if program_of(key) == path}
    assert "loop not vectorized" not in result.stderr


@pytest.mark.fortran
def test_a_private_allocatable_is_still_refused_by_name(write_source, shell, tmp_path):
    text = """
        subroutine fill(a)
          integer :: a(8)
          integer, allocatable :: own(:)
          !$omp parallel private(own)
          own = [1]
          !$omp target map(to: own)
          a(own(1)) = 0
          !$omp end target
          !$omp end parallel
        end
    """
    run = shell("tofrom-fortran", "-c", write_source(text, "fill.f90"), cwd=tmp_path, status=70)
    assert "error[compiler-fault]: Flang 22 refuses to map own" in run.stderr
    assert "fill.f90:6\n" in run.stderr


def test_a_repair_that_changes_nothing_says_nothing(check_case):
    text = """
        ! stdout: 528 6
        module m
          type plain
            integer, allocatable :: u(:)
          end type
        contains
          subroutine scale(a, factor)
            integer :: a(:), i
            integer, optional :: factor
            !$omp target teams distribute parallel do schedule(static, 4) if(size(a) > 0)
            do i = 1, size(a)
              a(i) = i * factor
            end do
            !$omp target update to(a(1:4:1))
          end subroutine
        end module
        use m
        type(plain) :: object
        integer :: a(32), total, i
        call scale(a, 1)
        object%u = [1, 2, 3]
        total = 0
        !$omp target parallel do reduction(+: total) map(to: object)
        do i = 1, 3
          total = total + object%u(i)
        end do
        print '(i0, 1x, i0)', sum(a), total
        end
    """
    assert check_case(text, "main.f90").findings == ()


def test_a_repair_is_noted_once_saved_and_can_be_suppressed(run_source, write_source, tmp_path):
    text = """
        int main(void) {
          int last = 0;
          for (int pass = 0; pass < 3; pass++)
        #pragma omp target parallel for lastprivate(last)
            for (int i = 0; i < 9; i++) last = i;
          return last != 8;
        }
    """
    result = run_source(text, options=["--report=saved.json"])
    (note,) = result.findings
    assert (note.kind, note.severity, note.location.line, result.returncode) == (
        "repaired",
        "note",
        4,
        0,
    )
    assert "map(tofrom:)" in note.help
    assert '"repaired"' in (tmp_path / "saved.json").read_text()
    hidden = write_source("repaired\n", "hidden.txt")
    assert run_source(text, options=[f"--suppressions={hidden}"]).findings == ()


@pytest.mark.fortran
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_an_edited_source_keeps_its_places_in_includes_and_fixed_form(run_source, tmp_path, ending):
    files = {
        "launch.inc": [
            "c$omp target update to(a)",
            "c$omp& depend(in: a)",
            "c$omp target firstprivate(k) map(to: a)".ljust(72) + "SEQ00010",
            "      a(1) = k",
            "c$omp end target",
        ],
        "main.f": [
            "      inte ger a(2)",
            "      k = 1",
            "      a = 0",
            "      include 'launch.inc'",
            "      print    *, a(1)",
            "      end",
        ],
    }
    for name, lines in files.items():
        (tmp_path / name).write_bytes("".join(each + ending for each in lines).encode())
    found = run_source(tmp_path / "main.f").findings
    places = {(each.kind, Path(each.location.file).name, each.location.line) for each in found}
    repaired = {("repaired", "launch.inc", line) for line in (1, 3)}
    assert places == {("stale-read", "main.f", 5), *repaired}


def test_only_the_deep_copy_would_have_saved_it(run_source):
    path = PROGRAMS / "pointer_component_never_mapped.f90"
    (finding,) = run_source(path).findings
    assert any("g%work" in step and "--deep-copy-pointers" in step for step in finding.history)

    kept = run_source(path, cflags=["--deep-copy-pointers"])
    assert (kept.returncode, kept.stdout.split()) == (0, ["3."])


def test_a_note_names_a_variable_that_flang_maps_without_a_name(check_case):
    text = """
        program main
          type part
            real, allocatable :: u(:)
          end type
          type whole
            type(part), allocatable :: parts(:)
          end type
          type(whole) :: grid
          allocate(grid%parts(1))
          allocate(grid%parts(1)%u(3))
          !$omp target
          grid%parts(1)%u(1) = 1
          !$omp end target
        end program
    """
    (note,) = check_case(text, "main.f90").findings
    assert note.message.endswith("deeper inside grid")
