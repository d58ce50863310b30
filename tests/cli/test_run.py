"""`tofrom run` as a launcher and collector. finder.py stands in for the checked programs."""

import json
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import tofrom
from tofrom import native
from tofrom.errors import UsageError

FINDER = [sys.executable, str(Path(__file__).with_name("finder.py"))]
TOFROM = [sys.executable, "-m", "tofrom.cli"]

NO_KERNEL = "tofrom: no kernel ran on a device, so none was checked\n"


def script(text):
    return ["sh", "-c", text.format(finder=shlex.join(FINDER), tofrom=shlex.join(TOFROM))]


def saved(path, field="line"):
    return [finding[field] for finding in json.loads(path.read_text())["findings"]]


def test_streams_arguments_and_status_belong_to_the_program(run_tofrom):
    program = script('cat; echo "$@"; exit 3')

    run = run_tofrom("run", *program, "-", "--report=x", "--", "a b", "-h", input="in\n")

    assert (run.returncode, run.stdout, run.stderr) == (3, "in\n--report=x -- a b -h\n", NO_KERNEL)


def test_a_source_is_built_with_its_flags_and_leaves_nothing(run_tofrom, write_source, tmp_path):
    source = write_source(
        """
        #include <stdio.h>
        int main(int count, char **words) { printf("%d %s\\n", A + B, words[1]); }
        """,
        "my café.c",
    )
    (scratch := tmp_path / "scratch").mkdir()

    run = run_tofrom(
        "run",
        "--cflags=-DA=1 -O2",
        "--cflags=-DB=2",
        source.name,
        "x",
        env={"TMPDIR": str(scratch)},
    )

    assert (run.returncode, run.stdout, run.stderr) == (0, "3 x\n", NO_KERNEL)
    assert sorted(tmp_path.rglob("*")) == [source, scratch]


def test_a_failed_build_shows_the_compilers_words(run_tofrom, write_source):
    run = run_tofrom("run", write_source("int main(void) { return nothing; }"))

    assert run.returncode == 2
    assert "undeclared identifier 'nothing'" in run.stderr
    assert run.stderr.endswith("main.c did not build\n")


def test_the_runtime_goes_before_the_users_libraries(run_tofrom):
    environment = {"LD_PRELOAD": "libm.so.6", "LD_LIBRARY_PATH": "/mine"}

    run = run_tofrom("run", "printenv", *environment, env=environment)

    preload, folders = run.stdout.splitlines()
    assert preload == "libtofrom.so:libm.so.6"
    assert folders.split(":")[:2] == [native.LIBRARY_DIRECTORY, "/mine"]


def test_the_command_line_overrides_the_environment(run_tofrom):
    inherited = {"TOFROM_OPTIONS": "--devices=2 --no-check"}

    run = run_tofrom("run", "--devices=3", "printenv", "TOFROM_OPTIONS", env=inherited)

    assert run.stdout == "--devices=3 --no-check\n"


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ([], 2, "name a source file or an executable"),
        (["absent.c"], 2, "absent.c: no such file"),
        (["absent"], 2, "no such command on PATH"),
        (["."], 2, "is a directory"),
        (["notes.txt"], 2, "neither executable nor"),
        (["./headless"], 2, "nor a script that begins with #!"),
        (["./foreign"], 2, "another architecture"),
        (["--cflags=-O2", "true"], 2, "--cflags needs a source file"),
        (["--cflags='", "true"], 2, "no closing quotation"),
        (["--devices=0", "true"], 2, "--devices must be from 1 to"),
        (["--error-exitcode=256", "true"], 2, "from 0 to 255"),
        (["--wrong", "true"], 2, "unrecognized arguments: --wrong"),
        (["--report=out.txt", "true"], 2, "must end in .json, .sarif or .html"),
        (["--report=absent/out.json", "true"], 2, "there is no directory"),
        (["--report=%r/out.json", "true"], 2, "only in a file's name"),
        (["--suppressions=absent", "true"], 2, "No such file"),
        (["--suppressions=a.json", "--report=a.json", "true"], 2, "would overwrite"),
        (["--link-speed=0", "true"], 2, "--link-speed must be"),
        (["--link-latency=nan", "true"], 2, "--link-latency must be"),
        (["--trace=absent/trace.json", "true"], 2, "there is no directory"),
    ],
)
def test_bad_input_gets_one_line(words, status, message, run_tofrom, tmp_path):
    (tmp_path / "notes.txt").write_text("notes")
    for name, content in {"headless": b"echo", "foreign": b"\x7fELF\2\1" + bytes(14)}.items():
        (tmp_path / name).write_bytes(content)
        (tmp_path / name).chmod(0o755)

    run = run_tofrom("run", *words)

    assert (run.returncode, run.stdout) == (status, "")
    assert message in run.stderr
    assert run.stderr.count("\n") == 1


@pytest.mark.parametrize(
    ("options", "steps", "status"),
    [
        ([], ["error:1"], 66),
        ([], ["error:1", "crash"], 66),
        ([], ["warning:1", "exit:4"], 4),
        ([], ["crash"], 128 + signal.SIGKILL),
        (["--error-exitcode=9"], ["error:1"], 9),
        (["--error-exitcode=0"], ["error:1", "exit:4"], 4),
    ],
)
def test_exit_status(options, steps, status, run_tofrom):
    assert run_tofrom("run", *options, *FINDER, *steps).returncode == status


def test_a_program_that_never_offloads_gets_empty_reports(run_tofrom, tmp_path):
    (tmp_path / "all.json").write_text("an earlier run's")

    run_tofrom("run", "--report=all.json", "--report=r%r.json", "--report=p%p.json", "true")

    assert [saved(path) for path in tmp_path.iterdir()] == [[], [], []]


def test_one_report_holds_all_children_even_a_crashed_one(run_tofrom, tmp_path):
    launcher = script("cd /; {finder} error:1 warning:2; {finder} error:1 error:3 crash; true")

    run = run_tofrom("run", "--report=all.json", "--report=all.sarif", *launcher)

    assert run.returncode == 66
    assert saved(tmp_path / "all.json") == [1, 2, 3]
    assert len(json.loads((tmp_path / "all.sarif").read_text())["runs"][0]["results"]) == 3
    assert run.stderr.endswith(NO_KERNEL + "tofrom: 2 errors, 1 warning\n")
    assert run.stderr.count("tofrom: ") == 2


def test_each_process_gets_its_own_report(run_tofrom, tmp_path):
    run_tofrom("run", "--report=%p.json", *script("{finder} error:1; {finder} error:2; {finder}"))

    assert sorted(saved(path) for path in tmp_path.iterdir()) == [[], [1], [2]]


def test_ranks_get_their_own_reports_and_merge(run_tofrom, tmp_path):
    ranks = "for r in 0 1 2; do export OMPI_COMM_WORLD_RANK=$r; {finder} error:9 error:1$r; done"
    # The last rank runs a second program, whose clean report must not replace the first's.
    run_tofrom("run", "--report=r%r.json", "--report=all.json", *script(ranks + "; {finder}"))

    shown = run_tofrom("report", "r0.json", "r1.json", "r2.json").stdout

    assert [saved(tmp_path / f"r{rank}.json") for rank in range(3)] == [[9, 10], [9, 11], [9, 12]]
    assert saved(tmp_path / "all.json", "ranks") == [[0, 1, 2], [0], [1], [2]]
    assert shown.count("solver.c:9:3\n  = on MPI ranks 0-2\n") == shown.count("solver.c:9:") == 1


def test_a_nested_run_reports_to_the_outer_one(run_tofrom, tmp_path):
    run = run_tofrom("run", "--report=all.json", *script("{tofrom} run {finder} error:5; true"))

    assert (run.returncode, saved(tmp_path / "all.json")) == (66, [5])


def test_a_saved_report_suppresses_its_findings(run_tofrom):
    run_tofrom("run", "--report=known.json", *FINDER, "error:1")

    run = run_tofrom("run", "--suppressions=known.json", *FINDER, "error:40")

    assert (run.returncode, run.stderr) == (0, NO_KERNEL)


def test_a_lost_report_fails_the_run_and_spares_the_others(run_tofrom, tmp_path):
    (tmp_path / "gone").mkdir()
    program = script("rm -r gone; {finder} warning:1")

    run = run_tofrom("run", "--report=gone/a.json", "--report=b.json", *program)

    assert (run.returncode, saved(tmp_path / "b.json")) == (70, [1])
    assert "cannot write" in run.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_to_tofrom_ends_the_program(number, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    with subprocess.Popen(
        [*TOFROM, "run", "--report=all.json", *script("{finder} warning:1; echo; exec cat")],
        cwd=tmp_path,
        env={**os.environ, "TMPDIR": str(scratch)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # ignored under `&`
    ) as process:
        process.stdout.readline()

        process.send_signal(number)

        assert process.stdout.read() == b""  # returns only once `cat` is gone too
    if number != signal.SIGKILL:
        assert process.returncode == 128 + number
        assert saved(tmp_path / "all.json") == [1]
        assert not any(scratch.iterdir())


def test_a_program_started_directly_keeps_its_own_report(tmp_path):
    environment = {**os.environ, "TOFROM_OPTIONS": "--report='my report.json'"}

    def start(*steps):
        command = [*FINDER, *steps]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True).stderr

    assert start("error:1", "fork", "warning:2").endswith(b"\ntofrom: 1 error, 1 warning\n")
    start("error:3", "fork", "error:4", "crash")
    assert saved(tmp_path / "my report.json") == [3, 4]


def test_the_api_returns_typed_findings():
    result = tofrom.run(*FINDER, "error:1", "warning:2", options="--error-exitcode=2")

    assert result.returncode == 2
    assert [(error.kind, error.location.line) for error in result.errors] == [("stale-read", 1)]
    assert [warning.variable for warning in result.warnings] == ["y"]


def test_the_api_passes_input_environment_and_directory(tmp_path):
    result = tofrom.run(*script("cat; echo $WORD; pwd"), input="a", env={"WORD": "b"}, cwd=tmp_path)

    assert result == tofrom.Result(0, f"ab\n{tmp_path}\n", NO_KERNEL, ())


def test_the_api_never_takes_a_failed_build_for_a_clean_run(write_source):
    with pytest.raises(UsageError, match="did not build"):
        tofrom.run(write_source("not C"))


def test_the_api_gives_up_on_a_program_that_never_ends():
    with pytest.raises(subprocess.TimeoutExpired):
        tofrom.run("sleep", "infinity", timeout=0.5)
