"""Objects are told apart in findings, baselines and profiles, and come with their call stacks."""

import json

import pytest

CONTAINERS = """
    #include <cstdio>
    #include <cstdlib>
    struct Field {
      double *data;
      static double *allocate(int n) {
        double *p = (double *)calloc(n, sizeof *p);
    #pragma omp target enter data map(to: p[0:n])
        return p;
      }
      Field() : data(allocate(10)) {}
      ~Field() {
        double *p = data;
    #pragma omp target exit data map(delete: p[0:10])
        free(p);
      }
      void fill(double value) {
        double *q = data;
    #pragma omp target teams loop
        for (int i = 0; i < 10; i++) q[i] = value;
      }
      double first() const { return data[0]; }
    };
    int main() {
      Field rho, vel;
      rho.fill(1);
      vel.fill(2);
      printf("%g\\n", rho.first());
      // more
    }
"""
BOTH = "\n" + CONTAINERS.replace("// more", 'printf("%g\\n", vel.first());')


def test_a_baseline_survives_moved_lines_and_hides_no_other_container(run_source):
    assert run_source(CONTAINERS, "main.cpp", options="--report=known.json").returncode == 66

    moved = run_source("\n\n" + CONTAINERS, "main.cpp", options="--suppressions=known.json")
    both = run_source(BOTH, "main.cpp", options="--suppressions=known.json")

    assert moved.returncode == 0
    assert (both.returncode, [each.object_name for each in both.errors]) == (66, ["vel.data"])


def test_a_pattern_can_name_one_object(run_source, write_source):
    write_source("stale-read object=vel.*\n", "known.txt")

    result = run_source(BOTH, "main.cpp", options="--suppressions=known.txt")

    assert [each.object_name for each in result.errors] == ["rho.data"]


def test_every_form_of_report_has_the_stacks(run_source, run_tofrom, tmp_path):
    reports = [f"--report=out.{suffix}" for suffix in ("json", "sarif", "html")]

    result = run_source(CONTAINERS, "main.cpp", options=reports)

    (finding,) = result.errors
    lines = {stack.role: [frame.line for frame in stack.frames] for stack in finding.stacks}
    assert lines == {"access": [21, 27], "mapping": [7, 10, 24], "allocation": [6, 10, 24]}
    assert "called from line 27" in result.stderr
    assert "mapping:" not in result.stderr
    assert "mapping:\n" in run_tofrom("report", "--stacks", "out.json").stdout
    sarif = json.loads((tmp_path / "out.sarif").read_text())
    assert len(sarif["runs"][0]["results"][0]["stacks"]) == 3
    assert "main.cpp:24" in (tmp_path / "out.html").read_text()


def test_the_profile_has_a_row_for_each_container(run_source):
    profile = run_source(CONTAINERS, "main.cpp", options="--profile").profile

    assert {row.name for row in profile.variables} == {"rho.data", "vel.data"}


@pytest.mark.parametrize(
    ("blocks", "rows"), [(2, {"g%blk(1)%halo", "g%blk(2)%halo"}), (20, {"g%blk(:)%halo"})]
)
def test_the_profile_names_the_parts_of_a_deep_copy(blocks, rows, run_source):
    source = f"""
        program main
          type block
            real, allocatable :: halo(:)
          end type
          type grid
            type(block), allocatable :: blk(:)
          end type
          type(grid) :: g
          allocate(g%blk({blocks}))
          do i = 1, size(g%blk)
            allocate(g%blk(i)%halo(100), source=1.0)
          end do
          do i = 1, size(g%blk)
            call send(g%blk(i)%halo)
          end do
        contains
          subroutine send(x)
            real :: x(100)
            !$omp target map(tofrom: x)
            x(1) = 2
            !$omp end target
          end subroutine
        end
    """

    profile = run_source(source, "main.f90", options="--profile").profile

    assert {row.name for row in profile.variables if "%" in row.name} == rows
