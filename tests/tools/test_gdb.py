"""gdb in batch mode: `tofrom run --debug`, and attaching to a device."""

import contextlib
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

SOURCE = Path(__file__).parent / "programs" / "debugged.c"
pytestmark = pytest.mark.skipif(not shutil.which("gdb"), reason="gdb is not installed")


@pytest.fixture(scope="module")
def program(shell, tmp_path_factory):
    folder = tmp_path_factory.mktemp("debugged")
    shell("tofrom-cc", "-O0", "-fopenmp-version=52", SOURCE, cwd=folder)
    return folder / "a.out"


def batch(commands):
    return ["gdb", "-nx", "-batch", *(word for each in commands for word in ("-ex", each))]


@pytest.fixture
def debug(run_tofrom):
    def run(commands, *arguments):
        gdb = shlex.join(batch(commands))
        result = run_tofrom("run", "--debug", *arguments, env={"TOFROM_GDB": gdb})
        assert "Python Exception" not in result.stderr
        return result

    return run


def assert_in_order(text, *patterns):
    assert re.search("(?s:.*)".join(patterns), text), text


def test_a_breakpoint_in_a_kernel_has_source_locals_and_a_backtrace(debug):
    commands = ["break debugged.c:6 if i == 5", "run", "info locals", "backtrace", "up"]
    result = debug([*commands, "print a[i]", "continue"], SOURCE)
    assert_in_order(
        result.stdout,
        r'"tofrom-device" hit Breakpoint 1.*weigh \(value=6, i=5\)',
        r"return value \* weight;",
        r"weight = 2\.5",
        r"#1 .*debugged\.c:12",
        r"\$1 = 6",
        "exited with code 03",
    )
    assert result.returncode == 3


def test_stepping_passes_over_the_runtime_and_a_second_run_works(debug, program):
    commands = ["break main", "run", "next", "next", "break weigh", "run", "continue", "step"]
    result = debug(commands, program)
    assert_in_order(result.stdout, "\n11\t", "\n13\t", "Breakpoint 1", "\n5\t", "\n[56]\t")
    assert "device_main.c" not in result.stdout
    assert (result.returncode, "tofrom:" in result.stderr) == (0, False)


def test_each_finding_stops_at_its_access(debug, program):
    commands = ["run", "print i", "backtrace 1", "continue", "print a[3]", "continue", "continue"]
    result = debug(commands, program, "findings")
    assert_in_order(result.stderr, "uninitialized-read", "stale-read", "not-present")
    assert_in_order(
        result.stdout,
        "\n16\t",
        r"\$1 = 6\n#\d+ .*debugged\.c:16",
        "\n19\t",
        r"\$2 = 4",
        "\n20\t",
        "exited with code",
    )
    assert result.returncode == 66


@pytest.mark.parametrize(("where", "line", "status"), [("kernel", 25, 66), ("host", 28, 139)])
def test_a_crash_stops_at_its_line(debug, program, where, line, status):
    result = debug(["run", "print nowhere", "continue"], program, where)
    assert_in_order(result.stdout, f"\n{line}\t", r"\$1 = \(double \*\) 0x0")
    assert result.returncode == status, result.stdout + result.stderr


@pytest.mark.fortran
def test_a_fortran_finding_stops_in_its_kernel(debug):
    result = debug(["run", "print i"], Path(__file__).parents[2] / "examples" / "heat.f90")
    assert_in_order(result.stdout, "\n14\t", r"\$1 = 1")


def test_a_script_and_a_missing_gdb_are_refused(run_tofrom, write_source, program):
    script = write_source("#!/bin/sh\n", "test.sh")
    script.chmod(0o755)
    for file, gdb, reason in [
        (script, "gdb", "is a script"),
        (program, "no-such-gdb", "--debug needs no-such-gdb"),
        (program, "false", "a gdb that runs Python"),
    ]:
        result = run_tofrom("run", "--debug", file, env={"TOFROM_GDB": gdb})
        assert (result.returncode, result.stderr.count("\n")) == (2, 1)
        assert reason in result.stderr


def device_in(folder):
    """A device is no child of its program, but shares its working directory."""
    for path in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (path / "comm").read_text() == "tofrom-device\n" and (path / "cwd").samefile(folder):
                return path.name
    raise AssertionError("the device is not running")


def test_gdb_attaches_to_a_device(program, shell, tmp_path):
    scope = Path("/proc/sys/kernel/yama/ptrace_scope")
    if os.geteuid() and scope.exists() and scope.read_text() != "0\n":
        pytest.skip("kernel.yama.ptrace_scope does not let gdb attach")
    with subprocess.Popen([program, "wait"], cwd=tmp_path, stdout=subprocess.PIPE) as running:
        try:
            assert running.stdout.readline() == b"waiting\n"
            commands = ["break debugged.c:35", "continue", "set variable released = 1", "delete"]
            result = shell(*batch(commands), "-p", device_in(tmp_path), cwd=tmp_path)
            assert "\n35\t" in result.stdout
            assert running.wait(timeout=300) == 3
        finally:
            running.kill()
