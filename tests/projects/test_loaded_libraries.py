"""An offloading library inside a program that was not built with it."""

import json
import shutil
import sys
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "programs"
either_way = pytest.mark.parametrize("launcher", [[], ["tofrom", "run"]], ids=["direct", "run"])


@pytest.fixture(scope="module")
def library(shell, tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    shell(
        "tofrom-cc", "-O2", "-shared", "-fPIC", PROGRAMS / "scale.c", "-o", "scale.so", cwd=folder
    )
    return folder / "scale.so"


@either_way
@pytest.mark.parametrize("compiler", ["cc", "tofrom-cc"])
def test_each_dlopen_starts_afresh(shell, library, tmp_path, launcher, compiler):
    shell(compiler, PROGRAMS / "plugin_host.c", "-o", "host", cwd=tmp_path)
    result = shell(*launcher, "./host", library, cwd=tmp_path)
    assert (result.stdout, result.stderr) == (f"{2**40} after 40 calls, 0 more files\n", "")


@either_way
@pytest.mark.parametrize(
    ("function", "printed"),
    [("right", "82.0"), ("threads", "256.0"), ("fork", "0 8.0"), ("interrupt", "2")],
)
def test_python_with_numpy(shell, library, tmp_path, launcher, function, printed):
    script = PROGRAMS / "use_from_python.py"
    result = shell(*launcher, sys.executable, script, library, function, cwd=tmp_path)
    assert (result.stdout, result.stderr) == (f"{printed}\n", "")


@either_way
def test_python_gets_findings_and_the_status(shell, library, tmp_path, launcher):
    command = [*launcher, sys.executable, PROGRAMS / "use_from_python.py", library, "wrong"]
    result = shell(*command, cwd=tmp_path, env={"TOFROM_OPTIONS": "--report=a.json"}, status=66)
    assert result.stdout == "1.0\n"
    [finding] = json.loads((tmp_path / "a.json").read_text())["findings"]
    assert (finding["kind"], finding["function"]) == ("stale-read", "first_doubled_wrongly")


def test_each_dlopen_starts_afresh_under_unified_memory(shell, tmp_path):
    source = (PROGRAMS / "scale.c").read_text()
    (tmp_path / "scale.c").write_text(f"#pragma omp requires unified_shared_memory\n{source}")
    shell("tofrom-cc", "-shared", "-fPIC", "scale.c", "-o", "scale.so", cwd=tmp_path)
    shell("cc", PROGRAMS / "plugin_host.c", "-o", "host", cwd=tmp_path)
    result = shell("./host", "./scale.so", cwd=tmp_path)
    assert (result.stdout, result.stderr) == (f"{2**40} after 40 calls, 0 more files\n", "")


def test_dlopen_on_one_thread_while_another_starts_the_device(shell, library, tmp_path):
    shell("cc", "-pthread", PROGRAMS / "plugin_threads.c", "-o", "host", cwd=tmp_path)
    copies = [shutil.copy(library, tmp_path / f"{number}.so") for number in range(16)]
    result = shell("./host", *copies, cwd=tmp_path)
    assert (result.stdout, result.stderr) == ("32\n", "")


def test_dlclose_on_one_thread_while_another_has_a_finding(shell, library, tmp_path):
    shell("cc", "-pthread", PROGRAMS / "plugin_churn.c", "-o", "host", cwd=tmp_path)
    other = shutil.copy(library, tmp_path / "other.so")
    result = shell("./host", library, other, cwd=tmp_path, status=66)
    assert result.stdout == "20\n"
    assert "error[stale-read]: the host reads values[0]" in result.stderr
