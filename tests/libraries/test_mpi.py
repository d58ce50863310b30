"""MPI programs on two ranks, under both Open MPI and MPICH."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from repeats import repeats_after

from tofrom.toolchain.llvm import find_llvm

PROGRAMS = Path(__file__).parent / "programs"
LAUNCHERS = {
    "openmpi": ["--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader"],
    "mpich": [],
}
PACKAGES = {"openmpi": "libopenmpi-dev and openmpi-bin", "mpich": "libmpich-dev and mpich"}
COMPILERS = {
    **dict.fromkeys(("OMPI_CC", "MPICH_CC"), "tofrom-cc"),
    **dict.fromkeys(("OMPI_FC", "MPICH_FC"), "tofrom-fortran"),
}


class Mpi:
    def __init__(self, name, shell, folder):
        self.name, self._shell, self._folder = name, shell, folder
        self.launcher = [f"mpirun.{name}", *LAUNCHERS[name], "-n", "2"]

    def build(self, source, *flags, compilers=COMPILERS):
        program = self._folder / "".join([source, *flags]).replace("/", "").replace(".", "-")
        wrapper = "mpicc" if source.endswith(".c") else "mpif90"
        if not program.exists():
            command = (f"{wrapper}.{self.name}", *flags, PROGRAMS / source, "-o", program)
            self._shell(*command, cwd=self._folder, env=compilers)
        return program

    def run(self, *command, options=(), status=0):
        """What it prints, and its findings."""
        run = ("tofrom", "run", "--report=all.json", *options, *self.launcher, *command)
        result = self._shell(*run, cwd=self._folder, status=status)
        return result.stdout, json.loads((self._folder / "all.json").read_text())["findings"]


@pytest.fixture(scope="module", params=repeats_after("mpich", "openmpi"))
def mpi(request, shell, tmp_path_factory):
    name, folder = request.param, tmp_path_factory.mktemp(request.param)
    if not (shutil.which(f"mpicc.{name}") and shutil.which(f"mpirun.{name}")):
        pytest.skip(f"mpicc.{name} or mpirun.{name} is missing; install Debian's {PACKAGES[name]}")
    # The commands may be there without the header, or with a library that this Clang cannot link.
    (folder / "trial.c").write_text("#include <mpi.h>\nint main(void) { return MPI_Finalize(); }")
    clang = os.environ | dict.fromkeys(COMPILERS, find_llvm().clang)
    trial = subprocess.run([f"mpicc.{name}", "trial.c"], cwd=folder, env=clang, capture_output=True)
    if trial.returncode:
        pytest.skip(f"Clang cannot build with {name}; install Debian's clang-22, {PACKAGES[name]}")
    return Mpi(name, shell, folder)


def places(findings):
    return sorted({(each["kind"], each["line"]) for each in findings})


def marked(source, kind, mark):
    lines = (PROGRAMS / source).read_text().splitlines()
    return [(kind, number) for number, line in enumerate(lines, 1) if mark(line)]


def summary(path):
    return [
        (each["kind"], each["variable"], each["ranks"])
        for each in json.loads(path.read_text())["findings"]
        if each["kind"] != "not-portable"  # the ring tells its devices apart with getpid
    ]


def test_each_rank_has_a_device_and_buffers_raise_no_alarm(shell, mpi, tmp_path):
    options = {"TOFROM_OPTIONS": "--report=%r.json"}
    result = shell(*mpi.launcher, mpi.build("ring.c", "-O2"), cwd=tmp_path, env=options)
    assert result.stdout == "30 from 2 devices\n"
    assert summary(tmp_path / "0.json") == summary(tmp_path / "1.json") == []


def test_run_collects_from_all_ranks(shell, mpi, tmp_path):
    run = ("tofrom", "run", "--report=all.json", "--report=rank-%r.json")
    shell(*run, *mpi.launcher, mpi.build("ring.c", "-O2"), "forget", cwd=tmp_path, status=66)
    assert summary(tmp_path / "all.json") == [("stale-read", "sent", [0, 1])]
    assert summary(tmp_path / "rank-1.json") == [("stale-read", "sent", [1])]


def test_each_rank_runs_alone_and_the_reports_merge(shell, mpi, tmp_path):
    run = ("tofrom", "run", "--error-exitcode=0", "--report=%r.json")
    shell(*mpi.launcher, *run, mpi.build("ring.c", "-O2"), "forget", cwd=tmp_path)
    shown = shell("tofrom", "report", "0.json", "1.json", cwd=tmp_path).stdout
    assert shown.count("error[stale-read]") == 1
    assert "ranks 0" in shown


@pytest.mark.parametrize("side", ["host", "device"])
def test_a_call_uses_no_more_than_the_standard_says(mpi, side):
    assert mpi.run(mpi.build("every_call.c"), side, "right") == ("", [])


@pytest.mark.parametrize("side", ["host", "device"])
def test_every_call_that_sends_a_stale_element_is_reported(mpi, side):
    def is_check(line):
        return line.startswith("  CHECK(") and (mpi.name == "mpich" or "// MPI 4" not in line)

    options = ["--error-exitcode=0", "--every-finding"]
    _, findings = mpi.run(mpi.build("every_call.c"), side, "stale", options=options)
    assert places(findings) == marked("every_call.c", "stale-read", is_check)


@pytest.mark.parametrize("level", repeats_after("-O2", "-O0"))
def test_a_pending_buffer_may_not_be_used(mpi, level):
    _, findings = mpi.run(mpi.build("pending.c", level), options=["--error-exitcode=0"])
    assert places(findings) == marked("pending.c", "data-race", lambda line: "// race" in line)
    assert all("MPI_I" in each["history"][0] and each["related"] for each in findings)


@pytest.mark.parametrize("suffix", ["c", pytest.param("f90", marks=pytest.mark.fortran)])
def test_an_update_is_offered_only_after_a_receive_is_complete(mpi, suffix):
    source = f"received_never_sent_on.{suffix}"
    _, findings = mpi.run(mpi.build(source), options=["--error-exitcode=0", "--every-finding"])
    lines = (PROGRAMS / source).read_text().splitlines()

    assert [each["variable"] for each in findings] == ["early", "plain"]
    for finding, call in zip(findings, ["MPI_Wait(", "MPI_Allreduce("], strict=True):
        (edit,) = finding["fixes"][0]["replacements"]
        assert f"target update to({finding['variable']}" in edit["text"]
        assert edit["line"] == next(n for n, line in enumerate(lines, 1) if call in line)


def test_another_ranks_put_counts_as_a_write(mpi):
    printed, findings = mpi.run(mpi.build("windows.c"), options=["--error-exitcode=0"])
    assert printed == "6\n"
    assert places(findings) == marked("windows.c", "stale-read", lambda line: "// stale" in line)


def test_a_call_may_not_use_what_a_task_is_still_using(mpi):
    _, findings = mpi.run(mpi.build("with_tasks.c"), options=["--error-exitcode=0"])
    assert places(findings) == marked("with_tasks.c", "data-race", lambda line: "// race" in line)


def test_operations_windows_and_files_write_as_the_standard_says(mpi):
    printed, findings = mpi.run(mpi.build("unseen_writes.c"), options=["--error-exitcode=0"])
    assert printed == "16 2 3\n"
    expected = marked("unseen_writes.c", "stale-read", lambda line: "// stale" in line)
    assert places(findings) == expected


def test_threads_may_each_communicate(mpi):
    assert mpi.run(mpi.build("threads.c", "-w")) == ("630\n", [])


def test_a_python_program_may_load_its_mpi_privately(mpi):
    library = mpi.build("one_rank/gpu_aware_halo_fixed.c", "-shared", "-fPIC", "-Dmain=solve")
    script = f"import ctypes; ctypes.CDLL('{library}').solve(0, None)"
    assert mpi.run(sys.executable, "-c", script) == ("112\n", [])


def test_arguments_that_a_rank_ignores_may_be_anything(mpi):
    assert mpi.run(mpi.build("intercomm_gather.c")) == ("41\n", [])


@pytest.mark.parametrize("path", sorted(PROGRAMS.glob("one_rank/*")), ids=lambda path: path.name)
def test_program_does_what_its_comments_say(check_case, mpi, path):
    flags = subprocess.check_output([f"mpicc.{mpi.name}", "-show"], text=True).split()[1:]
    check_case(path, cflags=flags)


def test_device_buffers_work_for_plain_clang(plain_offloading, mpi):
    llvm = find_llvm()
    flags = ("-fopenmp", f"-fopenmp-targets={llvm.triple}")
    plain = dict.fromkeys(COMPILERS, llvm.clang)
    program = mpi.build("one_rank/gpu_aware_halo_fixed.c", *flags, compilers=plain)
    assert mpi.run(program) == ("112\n", [])


def test_device_buffers_are_errors_for_a_cluster_without_gpu_aware_mpi(mpi):
    program = mpi.build("one_rank/gpu_aware_halo_fixed.c")
    printed, findings = mpi.run(program, options=["--no-gpu-aware-mpi", "--error-exitcode=0"])
    assert printed == "112\n"
    assert [(each["kind"], each["message"]) for each in findings] == [
        ("device-pointer-on-host", "MPI_Sendrecv gets device 0's copy of out[0]")
    ]


@pytest.mark.fortran
@pytest.mark.parametrize(
    ("defines", "kinds"),
    [
        pytest.param("", [], marks=pytest.mark.repeat),
        ("AWARE", []),
        ("PERSIST", []),
        ("PERSIST NOFROM", ["stale-read"]),
        pytest.param("PERSIST FIRSTONLY", ["stale-read"], marks=pytest.mark.repeat),
        ("EARLY", ["data-race"]),
    ],
)
def test_a_halo_exchange_in_fortran(mpi, defines, kinds):
    program = mpi.build("halo.F90", *(f"-D{each}" for each in defines.split()))
    printed, findings = mpi.run(program, options=["--error-exitcode=0"])
    assert sorted({each["kind"] for each in findings}) == kinds
    assert kinds or float(printed) == 342


@pytest.mark.fortran
def test_mpi_f08(mpi):
    assert mpi.run(mpi.build("modern.f90")) == ("line 8 4 1 7 104 8 0 T T T T\n", [])


@pytest.mark.fortran
def test_the_include_file_and_a_wrapper_that_passes_in_place_on(mpi):
    printed, findings = mpi.run(mpi.build("in_place_wrapper.f90"))
    assert (printed.split(), findings) == (["7", "7"], [])


def test_an_unknown_library_is_named_once_and_runs_unchecked(shell, run_source, tmp_path):
    shell("cc", "-shared", "-fPIC", PROGRAMS / "unknown_mpi.c", "-o", "libmpi.so", cwd=tmp_path)
    text = """
        #include <stdio.h>
        int MPI_Init(int *, char ***), MPI_Allreduce(const void *, void *, int, int, int, int);
        int main(void) {
          int mine[1] = {3}, all[1];
          MPI_Init(NULL, NULL);
          for (int i = 0; i < 2; i++)
        #pragma omp target data map(to: mine) use_device_addr(mine)
            MPI_Allreduce(mine, all, 1, sizeof *all, 0, 0);
          printf("%d\\n", all[0]);
        }
    """
    result = run_source(text, cflags=[f"-L{tmp_path}", "-lmpi", f"-Wl,-rpath,{tmp_path}"])
    assert (result.returncode, result.stdout) == (0, "3\n")
    assert result.stderr.splitlines() == [
        'tofrom: "Homemade MPI 0.1" is unknown, so MPI calls go unchecked',
        "tofrom: no kernel ran on a device, so none was checked",
    ]


@pytest.mark.fortran
def test_openacc_hands_device_buffers_to_mpi(mpi):
    assert mpi.run(mpi.build("openacc_ring.f90", "-fopenacc")) == ("18\n", [])
