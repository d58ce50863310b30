"""Limits, hostile variables and long runs."""

import os
import resource
import subprocess

import pytest

GIBIBYTE = 1 << 30


def limited(which, size):
    return lambda: resource.setrlimit(which, (size, size))


def test_checks_say_that_they_need_address_space(mishaps):
    result = mishaps.run("kernel", preexec_fn=limited(resource.RLIMIT_AS, 8 * GIBIBYTE))
    assert (result.returncode, result.stderr.count("\n")) == (70, 1)
    assert "lift `ulimit -v`, or build with --no-check" in result.stderr


def test_an_unchecked_program_runs_in_little_address_space(mishaps, unchecked_program):
    mishaps.program = unchecked_program
    result = mishaps.run("kernel", preexec_fn=limited(resource.RLIMIT_AS, 2 * GIBIBYTE))
    assert (result.returncode, result.stdout) == (0, "doubled 42\n")
    is_said = result.stderr.startswith("tofrom: 1 kernel had no access checks;")
    assert result.stderr.count("\n") == is_said == mishaps.supervised


@pytest.mark.parametrize("mebibytes", [60, 80, 100, 140, 200])
def test_too_little_address_space_is_no_finding(direct, unchecked_program, mebibytes):
    direct.program = unchecked_program
    result = direct.run("kernel", preexec_fn=limited(resource.RLIMIT_AS, mebibytes << 20))
    if result.returncode:
        assert result.returncode == 70, result.stderr
        assert "ulimit -v" in result.stderr
    else:
        assert result.stdout == "doubled 42\n"


@pytest.mark.parametrize(
    ("which", "size"), [(resource.RLIMIT_FSIZE, GIBIBYTE), (resource.RLIMIT_NOFILE, 12)]
)
def test_other_limits_get_one_line(direct, which, size):
    result = direct.run("kernel", preexec_fn=limited(which, size))
    assert (result.returncode, result.stderr.count("\n")) == (70, 1)
    assert "ulimit" in result.stderr


def test_a_hard_limit_on_the_stack(direct):
    result = direct.run("kernel", preexec_fn=limited(resource.RLIMIT_STACK, 8 << 20))
    assert (result.returncode, result.stdout, result.stderr) == (0, "doubled 42\n", "")


def test_nothing_lies_in_dev_shm_for_a_signal_to_leave_behind(direct):
    running = direct.start("processes endless-kernel")
    ids = [int(running.stdout.readline().split()[1]) for _ in range(2)]
    direct.await_running()
    names = [name for name in os.listdir("/dev/shm") for each in ids if f"_{each}_" in name]
    running.kill()
    direct.finish(running)
    assert not names


def test_a_small_dev_shm(direct):
    mount = 'mount -t tmpfs -o size=8k none /dev/shm && "$@" && ls /dev/shm'
    before = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, "sh"]
    if subprocess.run([*before, "true"], capture_output=True).returncode:
        before = []  # where mounting is forbidden, show that the device's memory is elsewhere
    result = direct.run("kernel shared-memory", before=before)
    assert (result.returncode, result.stdout) == (0, "doubled 42\nin-shm 0\n"), result.stderr


@pytest.mark.parametrize("report", ["absent/report.json", "/proc/report.json"])
def test_an_unwritable_report_is_refused_before_any_work(mishaps, report):
    result = mishaps.run("kernel", report=report)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert "cannot write" in result.stderr


def test_hostile_python_variables_and_an_empty_path(mishaps, tmp_path_factory):
    traps = tmp_path_factory.mktemp("traps")
    for name in ("os", "json", "site", "sitecustomize", "tofrom", "elftools", "encodings"):
        (traps / f"{name}.py").write_text("raise SystemExit('a trap was imported')")
    names = ("PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "PYTHONSTARTUP", "PATH")
    variables = dict.fromkeys(names, str(traps)) | {"PYTHONMALLOC": "no", "LC_ALL": "no"}
    result = mishaps.run("stale", env=variables)
    assert result.returncode == 66
    assert "mishaps.c:36" in result.stderr
    assert mishaps.kinds() == ["stale-read"]


def test_binding_the_hosts_threads_leaves_the_device_all_cores(direct):
    result = direct.run("parallel cores", env={"OMP_PROC_BIND": "true", "OMP_PLACES": "threads"})
    assert result.stdout == f"cores {len(os.sched_getaffinity(0))}\n"


def test_the_device_stays_on_the_cores_that_the_process_was_given(direct):
    core = min(os.sched_getaffinity(0))
    result = direct.run("cores", preexec_fn=lambda: os.sched_setaffinity(0, {core}))
    assert result.stdout == "cores 1\n"


@pytest.mark.parametrize(
    ("step", "checked"),
    [
        pytest.param("many-directives", True, marks=pytest.mark.repeat),
        ("many-directives", False),
        ("many-threads", True),
    ],
)
def test_memory_stays_flat(direct, unchecked_program, step, checked):
    if not checked:
        direct.program = unchecked_program
    result = direct.run(step)
    assert (result.returncode, result.stderr) == (0, "")
    assert int(result.stdout.split()[1]) < 2048, "KiB"
