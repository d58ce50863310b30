"""However a program forks or ends: no hang, nothing left behind, and its findings kept."""

import os
import signal
from pathlib import Path

import pytest


def processes(running):
    """The ids of the host and the device, from the step `processes`."""
    return [int(running.stdout.readline().split()[1]) for _ in range(2)]


def test_a_child_that_never_offloads_ends_quietly_and_spares_the_device(mishaps):
    result = mishaps.run("enter kernel fork join kernel system leave")
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout == "doubled 42\nchild 0\ndoubled 42\nsystem 3\n"


def test_a_child_does_not_inherit_its_parents_errors(mishaps):
    result = mishaps.run("stale fork join kernel")
    assert (result.returncode, result.stdout) == (66, "stale 1\nchild 0\ndoubled 42\n")
    assert result.stderr.count("error[stale-read]") == 1
    assert mishaps.kinds() == ["stale-read"]


def test_a_child_cannot_use_its_parents_device_and_is_told_so(mishaps):
    result = mishaps.run("enter fork kernel join kernel leave")
    assert (result.returncode, result.stdout) == (0, "child 70\ndoubled 42\n")
    assert result.stderr.count("\n") == 1
    assert "was forked after its parent had used a device" in result.stderr


def test_a_child_forked_early_gets_a_device_of_its_own(supervised):
    result = supervised.run("fork stale join kernel")
    assert (result.returncode, result.stdout) == (66, "stale 1\nchild 66\ndoubled 42\n")
    assert supervised.kinds() == ["stale-read"]


def test_forking_while_another_thread_offloads(direct):
    result = direct.run("kernel busy-thread" + " fork join" * 30)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.count("child 0\n") == 30


def test_the_device_is_no_child_that_the_program_could_wait_for(mishaps):
    assert mishaps.run("kernel wait").stdout == "doubled 42\nwait -1\n"


def test_exec_ends_the_device_and_starts_afresh(supervised):
    result = supervised.run("enter stale exec kernel")
    assert (result.returncode, result.stdout) == (66, "stale 1\ndoubled 42\n")
    assert supervised.kinds() == ["stale-read"]


@pytest.mark.parametrize("work", ["endless-kernel", "endless-directives"])
def test_exit_from_another_thread(mishaps, work):
    result = mishaps.run(f"exiting-thread {work}")
    assert (result.returncode, result.stderr) == (7, "")


def test_offloading_from_static_constructors_and_destructors(check_case):
    check_case(Path(__file__).parent / "programs" / "statics.cpp")


@pytest.mark.parametrize("work", ["endless-kernel", "endless-directives"])
def test_ctrl_c(mishaps, work):
    running = mishaps.start(f"stale {work}")
    mishaps.await_running()
    os.killpg(running.pid, signal.SIGINT)
    result = mishaps.finish(running)
    assert result.returncode == (66 if mishaps.supervised else -signal.SIGINT)
    assert "Traceback" not in result.stderr
    assert mishaps.kinds() == ["stale-read"]


def test_a_program_that_handles_ctrl_c_keeps_its_device(direct):
    running = direct.start("enter await-interrupt kernel leave")
    direct.await_running()
    os.killpg(running.pid, signal.SIGINT)
    result = direct.finish(running)
    assert (result.returncode, result.stdout, result.stderr) == (0, "doubled 42\n", "")


def test_killing_the_program(mishaps):
    running = mishaps.start("processes stale endless-kernel")
    host, device = processes(running)
    mishaps.await_running()
    os.kill(host, signal.SIGKILL)
    if mishaps.supervised:
        running.wait()
        assert not Path(f"/proc/{device}").exists(), "not even a zombie"
    result = mishaps.finish(running)
    assert ("was ended by signal 9" in result.stderr) == mishaps.supervised
    assert mishaps.kinds() == ["stale-read"]


def test_tofrom_run_adopts_the_device_so_that_no_init_is_needed(supervised):
    running = supervised.start("processes endless-kernel")
    _, device = processes(running)
    parent = Path(f"/proc/{device}/stat").read_text().rpartition(") ")[2].split()[1]
    running.terminate()
    assert supervised.finish(running).returncode == 128 + signal.SIGTERM
    assert int(parent) == running.pid


@pytest.mark.parametrize("work", ["endless-kernel", "endless-directives"])
def test_killing_the_device(mishaps, work):
    running = mishaps.start(f"processes stale {work}")
    _, device = processes(running)
    mishaps.await_running()
    os.kill(device, signal.SIGKILL)
    result = mishaps.finish(running)
    assert result.returncode == 66
    assert "killed" in result.stderr
    assert mishaps.kinds() == ["kernel-crash", "stale-read"]


@pytest.mark.parametrize(("step", "words"), [("abort", "abort"), ("overflow", "stack")])
def test_a_kernel_that_crashes(mishaps, step, words):
    result = mishaps.run(f"stale {step}")
    assert result.returncode == 66
    assert words in result.stderr.partition("error[kernel-crash]")[2].splitlines()[0]
    assert mishaps.kinds() == ["kernel-crash", "stale-read"]


def test_a_crash_of_the_host_stays_a_crash(mishaps):
    result = mishaps.run("stale segfault")
    assert result.returncode == (66 if mishaps.supervised else -signal.SIGSEGV)
    assert mishaps.kinds() == ["stale-read"]


def test_a_program_that_closes_our_files_is_told_so(direct):
    result = direct.run("kernel close-files endless-directives")
    assert (result.returncode, result.stderr.count("\n")) == (70, 1)
    assert "closed" in result.stderr
