"""What a finding does to a real run, and what its words say."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tofrom.toolchain.build import build_program

PROGRAMS = Path(__file__).parents[1] / "programs"
TWO_SITES = r"""
    #include <stdio.h>
    int main(void) {
      int v[100] = {0}, sum = 0;
    #pragma omp target map(to: v)
      for (int i = 0; i < 100; i++) v[i] = 1;
      for (int i = 0; i < 100; i++) sum += v[i];
      puts("between");
      return 3 + v[7] + sum;
    }
"""


@pytest.fixture
def run_directly(tmp_path, write_source):
    build_program(write_source(TWO_SITES), tmp_path / "program", [], check=True)

    def run(options):
        variables = os.environ | {"TOFROM_OPTIONS": f"--every-finding {options}"}
        return subprocess.run(
            ["./program"], cwd=tmp_path, env=variables, capture_output=True, text=True, timeout=120
        )

    return run


def test_options_decide_how_far_the_run_goes_and_its_status(run_directly, tmp_path):
    def outcome(options):
        result = run_directly(options)
        return result.returncode, result.stdout, result.stderr.count("error[stale-read]")

    assert outcome("--report=known.json") == (66, "between\n", 2)
    assert outcome("--halt-on-error") == (66, "", 1)
    assert outcome("--error-exitcode=9") == (9, "between\n", 2)
    assert outcome("--error-exitcode=0") == (3, "between\n", 2)
    assert outcome("--no-check") == (3, "between\n", 0)
    assert outcome("--suppressions=known.json") == (3, "between\n", 0)
    findings = json.loads((tmp_path / "known.json").read_text())["findings"]
    assert [(each["line"], each["variable"]) for each in findings] == [(6, "v"), (8, "v")]
    assert run_directly("").stderr.endswith("tofrom: 2 errors\n")


@pytest.mark.parametrize(
    ("program", "words"),
    [
        ("update_too_short.c", "line 10 copied only text[0:7]"),
        ("update_too_short.c", "the end of the region at line 6 copied the device's old value"),
        ("stale_on_second_device.c", "a copy back from device 0 changed it"),
        ("stale_through_copies.c", "the host reads a copy of cells[2].y"),
        ("sections_past_their_objects.c", "heap[-1:8] starts 1 element before its heap block"),
        ("dummy_never_downloaded.f90", "the host reads u(3,2)"),
    ],
)
def test_history_names_the_cause(check_case, program, words):
    assert words in check_case(PROGRAMS / "faults" / program).stderr


def test_flangs_implicit_maps_get_their_names(run_source):
    source = """
        subroutine work(field)
          integer :: field(4)
          !$omp target defaultmap(to)
          field(2) = 5
          !$omp end target
          print *, field(2)
        end subroutine
        integer :: cells(4) = 0
        call work(cells)
        end
    """
    (finding,) = run_source(source, "main.f90").findings
    assert (finding.variable, finding.help) == ("field", "at line 3, add map(tofrom: field)")


def test_during_kernels_refuses_a_kernel_that_may_overlap_the_host(run_source):
    source = (PROGRAMS / "unified/chain_conflict_during_kernels.c").read_text()
    source = source.replace("alloc: root)\n  root->", "alloc: root) nowait\n  root->")
    source = source.replace("= 60;\n", "= 60;\n#pragma omp taskwait\n")
    result = run_source(source, options=["--attach-conflict=during-kernels"])
    assert [finding.kind for finding in result.errors] == ["attach-conflict"]
    assert "host code may run beside this kernel" in result.stderr


@pytest.mark.parametrize(
    ("statement", "named"),
    [
        ("omp_target_alloc(8, 0);", "uses omp_target_alloc,"),
        ("omp_target_memset_async(pinned, 0, 4, 0, 0, 0);", "uses omp_target_memset_async,"),
        ("ompx_ballot_sync(1, 1);", "uses ompx_ballot_sync,"),
        ('_Pragma("omp parallel") ompx_dump_mapping_tables();', "uses ompx_dump_mapping_tables,"),
        ("*pinned = 1;", "touches pinned host memory"),
    ],
)
def test_what_a_kernel_cannot_do_here_is_refused_by_name(run_source, statement, named):
    result = run_source(f"""
        #include <omp.h>
        #include <ompx.h>
        int main(void) {{
          int *pinned = omp_alloc(4, llvm_omp_target_host_mem_alloc);
        #pragma omp target is_device_ptr(pinned)
          {statement}
        }}
    """)
    assert (result.returncode, result.findings) == (70, ())
    assert result.stderr.startswith(f"tofrom: main.c:5: this kernel {named}")


def test_a_bare_kernel_is_refused_when_it_is_launched(run_source):
    result = run_source("""
        #include <stdio.h>
        int main(void) {
          int threads = 0;
        #pragma omp target
          puts("ordinary");
        #pragma omp target teams ompx_bare num_teams(2) thread_limit(4) map(threads)
          { threads++; }
        }
    """)
    assert (result.returncode, result.stdout) == (70, "ordinary\n")
    assert result.stderr.startswith("tofrom: main.c:6: this kernel uses ompx_bare,")


@pytest.mark.parametrize("name", ["shared_allocator.c", "team_memory.c"])
def test_llvm_s_kinds_of_memory_work_on_a_second_device_and_under_races(check_case, name):
    source = Path(__file__).parents[1] / "programs" / "constructs" / name
    check_case(source, options=["--devices=2", "--races"])
