"""Whole OpenACC programs: right ones stay silent, and wrong ones are mended in their own words."""

import re
import shutil
import tomllib
from pathlib import Path

import pytest
from repeats import sampled

from tofrom.cli.explain import EXPLANATIONS
from tofrom.report.kinds import KINDS

HERE = Path(__file__).parent
EXPLAINED = tomllib.loads((EXPLANATIONS / "openacc.toml").read_text())
OPENMP_WORDS = re.compile(
    r"\bomp\b|omp_|OpenMP|\btarget\b|map\(|nowait|taskwait|\bteams?\b|`(to|from|alloc)`|tofrom_"
)


def _programs(folder):
    return sorted((HERE / folder).iterdir())


@pytest.mark.parametrize("path", _programs("right"), ids=lambda path: path.name)
def test_a_right_program_gives_its_results_and_no_finding(check_case, path):
    assert not check_case(path, cflags=["-fopenacc"]).findings


@pytest.mark.repeat
@pytest.mark.parametrize("flags", [["-O0"], ["-O3", "--no-check"]], ids=" ".join)
@pytest.mark.parametrize("path", _programs("right"), ids=lambda path: path.name)
def test_so_does_it_at_other_levels(check_case, path, flags):
    assert not check_case(path, cflags=["-fopenacc", *flags]).findings


@pytest.mark.parametrize("path", sampled(_programs("wrong"), one_in=3))
def test_a_wrong_program_is_found_and_mended(check_case, run_source, apply_fix, tmp_path, path):
    copy = Path(shutil.copy(path, tmp_path))
    result = check_case(copy)  # With no flag, since `tofrom run` must see what the source needs.
    for finding in result.findings:
        edits = [each.text for fix in finding.fixes for each in fix.replacements]
        said = " ".join([finding.message, *finding.history, finding.help, *edits])
        assert not OPENMP_WORDS.search(said), said
    if printed := re.findall(r"mended: (.*)", path.read_text()):
        apply_fix(result.errors[0].fixes[0], copy)
        again = run_source(copy)
        assert (again.findings, again.stdout.splitlines()) == ((), printed)


def test_fix_writes_openacc(run_tofrom, tmp_path):
    copy = Path(shutil.copy(HERE / "wrong" / "async_wait.c", tmp_path))
    assert run_tofrom("fix", "--write", copy).returncode == 0
    assert "#pragma acc wait(2)" in copy.read_text()
    assert "#pragma omp" not in copy.read_text()


def test_the_profile_names_the_users_directives(run_tofrom, write_source):
    source = write_source("""
        int main(void) {
          static int a[4096], b[4096];
          for (int step = 0; step < 5; step++) {
        #pragma acc parallel loop copyin(a) copy(b)
            for (int i = 0; i < 4096; i++) b[i] += a[i];
          }
          return b[0];
        }
    """)
    said = run_tofrom("run", "--profile", source).stderr
    assert "parallel loop" in said
    assert "duplicate-transfer" in said
    assert not OPENMP_WORDS.search(said), said


@pytest.mark.parametrize("kind", sampled(sorted(EXPLAINED), one_in=8))
def test_explain_shows_programs_that_do_as_it_says(check_case, run_tofrom, kind):
    said = run_tofrom("explain", "--openacc", kind).stdout
    assert not OPENMP_WORDS.search(said), said
    head = "".join(f"#include <{each}.h>\n" for each in ("openacc", "stdio", "stdlib"))
    head += "int main(void) {\nint n = 4, *a = calloc(4, 4);\n"
    right = said.partition("Right, in C:")[2]
    assert right.strip()
    for body in (EXPLAINED[kind]["wrong"], right):
        status = "// exit: 0\n" * (KINDS[kind].severity == "warning")
        check_case(f"{status}{head}{body}\n}}\n")


@pytest.mark.fortran
def test_fix_plans_a_whole_programs_data(run_tofrom, write_source):
    source = write_source(
        """
        program main
          real :: u(1000), v(1000)
          u = 1
          do k = 1, 10
            !$acc parallel loop
            do i = 1, 1000
              v(i) = 2 * u(i)
            end do
            !$acc kernels
            u = v
            !$acc end kernels
          end do
          print *, u(500)
        end program
        """,
        "main.f90",
    )
    mended = run_tofrom("fix", "--profile", "--write", source)
    assert mended.returncode == 0
    assert "one plan for u and v" in mended.stdout
    assert "!$acc data copy(u) create(v)" in source.read_text()


@pytest.mark.fortran
def test_a_kernel_copies_nothing_of_a_present_object(check_case):
    text = """
        program main
          type mesh
            integer, allocatable :: u(:)
          end type
          type(mesh) :: grid
          integer, allocatable :: scratch(:)
          allocate(grid%u(100), scratch(100))
          !$acc data copyin(grid) copyout(grid%u) create(scratch)
          do k = 1, 5
            !$acc parallel loop present(grid)
            do i = 1, 100
              scratch(i) = k
              grid%u(i) = scratch(i)
            end do
          end do
          !$acc end data
        end program
    """
    profile = check_case(text, "main.f90", options=["--profile"]).profile
    assert (profile.total.copies_to_device, profile.total.copies_to_host) == (1, 1)
    assert sorted(each.name for each in profile.variables) == ["grid", "grid%u", "scratch"]


@pytest.mark.fortran
def test_a_reduction_copies_its_variable_once_each_way(check_case):
    text = """
        ! stdout: 55
        program main
          n = 0
          !$acc parallel loop reduction(+: n)
          do i = 1, 10
            n = n + i
          end do
          print '(i0)', n
        end program
    """
    total = check_case(text, "main.f90", options=["--profile"]).profile.total
    assert (total.copies_to_device, total.copies_to_host) == (1, 1)


def test_a_history_names_no_clause_that_the_user_did_not_write(check_case):
    result = check_case("""
        int main(void) {
          int flag = 0;
        #pragma acc kernels copyin(flag)
          flag = 1;
          return flag; // expect: stale-read
        }
    """)
    assert result.errors[0].history == (
        "line 3 mapped flag with `copyin`; the kernel wrote it at line 4; "
        "it was unmapped without a copy back",
    )


@pytest.mark.fortran
def test_a_directive_may_be_the_first_line_of_a_program(check_case):
    text = """
        ! stdout: 3
        !$acc data copyout(n)
        !$acc serial
        n = 3
        !$acc end serial
        !$acc end data
        print '(i0)', n
        end
    """
    check_case(text, "main.f90")
