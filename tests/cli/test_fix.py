"""`tofrom fix`, on single files and on a project that make builds."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest
import warm_start
from repeats import repeats_after

AXPY = """
    #include <stdio.h>
    #include <stdlib.h>
    static void axpy(int n, const double *x, double *y) {
    #pragma omp target teams distribute parallel for // é
      for (int i = 0; i < n; i++) y[i] += 2 * x[i];
    }
    int main(int argc, char **argv) {
      int count = argc > 1 ? atoi(argv[1]) : 40;
      double *u = malloc(count * sizeof *u), *v = malloc(count * sizeof *v), sum = 0;
      for (int i = 0; i < count; i++) u[i] = v[i] = i;
      for (int step = 0; step < 5; step++) axpy(count, u, v);
      for (int i = 0; i < count; i++) sum += v[i];
      printf("%.0f\\n", sum);
    }
"""
MAPS = "map(to: x[0:n]) map(tofrom: y[0:n])"
COMPILER = os.path.join(os.path.dirname(sys.executable), "tofrom-cc")
BUILD = f"--build={COMPILER} -O1 main.c -o main"


def git_apply(folder, diff):
    subprocess.run(["git", "apply"], cwd=folder, input=diff, check=True)


def fix(folder, *arguments):
    result = warm_start.run("tofrom", ["fix", *arguments], cwd=folder, timeout=600)
    result.stdout, result.stderr = result.stdout.encode(), result.stderr.encode()
    return result


def fix_cold(folder, *arguments):
    """In new processes, as for a user, and with the output's own bytes."""
    command = [sys.executable, "-P", "-m", "tofrom.cli", "fix", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, stdin=subprocess.DEVNULL)


@pytest.mark.parametrize(
    ("encoding", "newline", "name"),
    [
        pytest.param("utf-8", "\n", "main.c", marks=pytest.mark.repeat),
        ("latin-1", "\r\n", "my main.c"),
    ],
)
def test_the_diff_applies_and_changes_only_the_clause(
    encoding, newline, name, write_source, run_source, tmp_path
):
    path = write_source(AXPY, name)
    original = path.read_text().rstrip().replace("\n", newline).encode(encoding)
    path.write_bytes(original)

    result = fix_cold(tmp_path, name, "40")

    assert (result.returncode, path.read_bytes()) == (0, original), result.stderr
    assert result.stdout.startswith(f"# {name}:4: {MAPS}: the kernel reads".encode())
    git_apply(tmp_path, result.stdout)
    assert path.read_bytes() == original.replace(b"parallel for", f"parallel for {MAPS}".encode())


def test_the_profile_puts_a_region_around_the_callers_loop(write_source, run_tofrom, tmp_path):
    path = write_source(AXPY)
    path.chmod(0o640)

    assert fix(tmp_path, "--write", "--profile", "main.c").returncode == 0

    run = run_tofrom("run", "--timeline", "--report=after.json", "main.c", "100")
    total = json.loads((tmp_path / "after.json").read_text())["profile"]["total"]
    assert (run.returncode, run.stdout) == (0, "54450\n"), path.read_text()
    assert (total["copies_to_device"], total["copies_to_host"]) == (2, 1), path.read_text()
    assert path.stat().st_mode & 0o777 == 0o640
    assert not (tmp_path / ".tofrom-fix").exists()


@pytest.mark.fortran
def test_a_race_in_fixed_form_is_mended_within_the_line_length(tmp_path, run_source):
    path = tmp_path / "sum.f"
    path.write_text(
        "      PROGRAM MAIN\n      INTEGER CELLS(100), I, RUNNINGTOTAL\n      CELLS = 1\n"
        "      RUNNINGTOTAL = 0\n"
        "!$OMP TARGET TEAMS DISTRIBUTE PARALLEL DO MAP(TOFROM: RUNNINGTOTAL)\n"
        "      DO I = 1, 100\n        RUNNINGTOTAL = RUNNINGTOTAL + CELLS(I)\n      END DO\n"
        "      PRINT '(I0)', RUNNINGTOTAL\n      END\n"
    )

    assert fix(tmp_path, "--write", "--races", "sum.f").returncode == 0

    assert "reduction(+: RUNNINGTOTAL)" in path.read_text()
    assert max(map(len, path.read_text().splitlines())) <= 72
    result = run_source(path, options="--races")
    assert (result.findings, result.stdout) == ((), "100\n")


def test_reports_hold_the_edits(write_source, tmp_path):
    write_source(AXPY)

    fix(tmp_path, "--report=out.sarif", "--report=out.html", "main.c")

    (result,) = json.loads((tmp_path / "out.sarif").read_text())["runs"][0]["results"]
    (change,) = result["fixes"][0]["artifactChanges"]
    assert change["artifactLocation"]["uri"] == "main.c"
    assert MAPS in change["replacements"][0]["insertedContent"]["text"]
    assert f"<ins><code>#pragma omp target teams distribute parallel for {MAPS}" in (
        (tmp_path / "out.html").read_text()
    )


def test_a_directive_from_a_macro_is_left_with_the_reason(write_source, tmp_path):
    source = AXPY.replace("#pragma omp target teams distribute parallel for // é", "OFFLOAD")
    write_source('\n    #define OFFLOAD _Pragma("omp target")' + source)

    result = fix(tmp_path, "main.c")

    assert (result.returncode, result.stdout) == (66, b"")
    assert b"left: its directive comes from a macro" in result.stderr


def test_a_header_outside_the_project_is_left_with_the_reason(write_source, tmp_path):
    kernel, _, rest = AXPY.partition("    int main")
    (tmp_path / "project").mkdir()
    write_source(kernel, "kernel.h")
    write_source('\n    #include "kernel.h"\n    int main' + rest, "project/main.c")

    outside = fix(tmp_path / "project", "--cflags=-I..", "main.c")
    inside = fix(tmp_path, "--cflags=-I.", "project/main.c")

    assert outside.returncode == 66
    assert b"kernel.h, outside the project" in outside.stderr
    assert (inside.returncode, b"+++ b/kernel.h" in inside.stdout) == (0, True), inside.stderr


CHECKS_ITSELF = """
    #include <stdio.h>
    int main(void) {
      int level[8] = {1, 5, 2}, peak = 0, expected = 0;
    #pragma omp target map(to: level) map(peak)
      for (int i = 0; i < 8; i++) peak += level[i] *= 3;
      for (int i = 0; i < 8; i++) expected += 3 * level[i];
      VERDICT;
    }
"""


@pytest.mark.parametrize(
    ("verdict", "options", "reason"),
    [
        ('puts(peak == expected ? "PASS" : "FAIL")', [], "+ FAIL"),
        pytest.param(
            "return peak != expected", ["--ignore-output"], "status 1", marks=pytest.mark.repeat
        ),
        (
            'fprintf(fopen("out", "w"), "%d", peak - expected)',
            ["--check=false", "--check=grep -qx 0 out"],
            "`grep -qx 0 out` no longer passes",
        ),
    ],
    ids=["output", "status", "check"],
)
def test_an_edit_that_makes_it_fail_is_not_kept(verdict, options, reason, write_source, tmp_path):
    write_source(CHECKS_ITSELF.replace("VERDICT", verdict))

    refused = fix(tmp_path, *options, "main.c")

    assert (refused.returncode, refused.stdout) == (66, b"")
    assert reason.encode() in refused.stderr


def test_a_program_that_still_fails_is_not_called_mended(write_source, tmp_path):
    write_source(CHECKS_ITSELF.replace("VERDICT", 'printf("%d\\nFAILED\\n", expected)'))

    result = fix(tmp_path, "main.c")

    assert result.returncode == 66
    assert b"the output has changed:\n  - 24\n  + 72\n" in result.stderr
    assert b"no findings left, but it prints `FAILED`" in result.stderr


def test_only_the_fields_that_vary_are_left_out_of_the_comparison(write_source, tmp_path):
    source = AXPY.replace("#include <stdio.h>", "#include <unistd.h>\n    #include <stdio.h>")
    source = source.replace('"%.0f\\n", sum', '"%d %.0f\\n", getpid(), sum + SHIFT')
    write_source(source)
    is_unified = '(getenv("TOFROM_FIX_ONE_MEMORY")||getenv("OMP_TARGET_OFFLOAD"))'

    kept = fix(tmp_path, "--cflags=-DSHIFT=0", "main.c")
    refused = fix(tmp_path, f"--cflags='-DSHIFT={is_unified}'", "main.c")

    assert kept.returncode == 0, kept.stderr
    assert (refused.returncode, refused.stdout) == (66, b"")
    assert b"it prints something else than with unified memory" in refused.stderr


@pytest.mark.repeat
@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (("int main", "#line 100\n    int main"), b"left: `#line` hides where"),
        (
            ("int main", '#line 1 "main.tmpl"\n    int main'),
            b"main.tmpl, which does not exist",
        ),
    ],
)
def test_a_renumbered_directive_is_left_with_the_reason(change, reason, write_source, tmp_path):
    write_source(CHECKS_ITSELF.replace(*change).replace("VERDICT", "return !expected"))

    assert reason in fix(tmp_path, "main.c").stderr


def test_writing_keeps_links_and_carriage_returns(write_source, tmp_path):
    path = write_source(AXPY, "real.c")
    original = path.read_bytes().replace(b"\n", b"\r")
    path.write_bytes(original)
    os.link(path, tmp_path / "twin.c")
    (tmp_path / "main.c").symlink_to("real.c")

    assert fix(tmp_path, "--write", "main.c").returncode == 0

    mended = original.replace(b"parallel for", f"parallel for {MAPS}".encode())
    assert (tmp_path / "twin.c").read_bytes() == mended
    assert (tmp_path / "main.c").is_symlink()


def test_a_missing_item_is_put_back_beside_its_siblings(write_source, tmp_path):
    write_source(
        """
        #include <vector>
        struct Fields { std::vector<double> rho{1, 2}, energy{3, 4, 5}; };
        __attribute__((noinline)) static void scale(double *values, int *order) {
        #pragma omp target map(to: order[0:1])
          values[order[0]] *= 2;
        }
        int main() {
          static Fields f;
          double *rho = f.rho.data();
          double *energy = f.energy.data();
          int order[] = {1};
        #pragma omp target enter data map(to: rho[0:f.rho.size()])
          scale(energy, order);
        #pragma omp target exit data map(release: rho[:0], energy[:0])
        }
        """,
        "main.cpp",
    )

    result = fix(tmp_path, "main.cpp")

    assert result.returncode == 0, result.stderr
    assert b"map(to: rho[0:f.rho.size()]) map(to: energy[0:f.energy.size()])" in result.stdout


@pytest.mark.parametrize("write", repeats_after(False, True))
def test_a_project_is_built_by_its_own_command(write, write_source, tmp_path):
    path = write_source(AXPY)

    result = fix(tmp_path, BUILD, *["--write"] * write, "./main", "40")

    assert (result.returncode, MAPS.encode() in result.stdout) == (0, True), result.stderr
    assert (MAPS in path.read_text()) == write
    assert not (tmp_path / ".tofrom-fix").exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interruption_loses_nothing(number, write_source, tmp_path):
    path = write_source(AXPY)
    original = path.read_bytes()
    build = f"{BUILD} && if grep -q tofrom: main.c; then touch edited; sleep 20; fi"
    command = [sys.executable, "-P", "-m", "tofrom.cli", "fix", "--write", build, "./main"]
    command = ["env", "--default-signal=INT", *command]  # a shell's background job ignores it
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as process:
        while not (tmp_path / "edited").exists() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(number)

    if number == signal.SIGKILL:
        assert MAPS in path.read_text()
        assert b"tofrom fix --recover" in fix(tmp_path, BUILD, "./main").stderr
        assert fix(tmp_path, "--recover").returncode == 0
    assert path.read_bytes() == original
    assert not (tmp_path / ".tofrom-fix").exists()


def test_a_file_that_changed_meanwhile_is_not_overwritten(write_source, tmp_path):
    path = write_source(AXPY)

    result = fix(
        tmp_path,
        "--write",
        f"{BUILD} && if grep -q tofrom: main.c; then echo // mine >> main.c; fi",
        "./main",
    )

    assert result.returncode == 2
    assert b"main.c has changed meanwhile" in result.stderr
    assert path.read_text().endswith("// mine\n")
    assert [each.read_text().count(MAPS) for each in tmp_path.glob(".tofrom-fix/*-main.c")] == [0]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "name a source file"),
        (["absent.c"], "absent.c: no such file"),
        (["./main"], "a project needs --build"),
        (["--build=false", "./main"], "does not build as it is"),
        (["--build=true", "./absent"], "./absent: no such file"),
        (["--no-check", "main.c"], "needs the checks"),
        (["--rounds=0", "main.c"], "must be above 0"),
        (["--check=", "main.c"], "--check needs a command"),
        (["--recover"], "nothing to recover"),
    ],
)
def test_bad_input_is_named(arguments, words, tmp_path):
    result = fix(tmp_path, *arguments)

    assert (result.returncode, words in result.stderr.decode()) == (2, True), result.stderr
