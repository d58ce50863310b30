"""OMPT tools, with recorder.c as the tool and LLVM's libomptarget as the reference."""

import os
from pathlib import Path

import pytest
from repeats import sampled

from tofrom.toolchain.llvm import find_llvm

HERE = Path(__file__).parent
SHARED = HERE.parent / "programs"
LIKE_LLVM = [
    HERE / "programs/routines.c",
    HERE / "programs/static_object.cpp",
    SHARED / "attachment/pointer_value_comes_back.c",
    SHARED / "constructs/copy_from_kernel_heap.c",
    SHARED / "constructs/lambdas.cpp",
    SHARED / "constructs/private_storage.c",
    SHARED / "constructs/several_devices.c",
    SHARED / "idioms/attached_by_hand.c",
    SHARED / "idioms/failed_reallocation.c",
    SHARED / "idioms/same_values_and_resets.c",
    SHARED / "idioms/time_steps.c",
    SHARED / "solvers/axpy.c",
    SHARED / "solvers/coefficients.c",
    SHARED / "solvers/halo.c",
    SHARED / "solvers/histogram.c",
    SHARED / "solvers/jacobi.c",
    SHARED / "solvers/jagged_rows.c",
    SHARED / "solvers/matrix_product.c",
    SHARED / "solvers/maximum.c",
    SHARED / "solvers/particles.c",
]


@pytest.fixture
def record(recorder, tmp_path):
    """`record(run)` gives `run` the variables that load the tool, and returns the tool's lines."""

    def lines_of(run, **variables):
        path = tmp_path / "record"
        run({"OMP_TOOL_LIBRARIES": str(recorder), "RECORD": str(path), **variables})
        lines = path.read_text().splitlines()
        assert not [line for line in lines if line.startswith("broken")]
        assert lines[-2].startswith("finalize")
        assert lines[-1] == "tool ends"
        return lines

    return lines_of


@pytest.fixture
def on_both(shell, record, tmp_path):
    """Builds a source with plain Clang. Returns a function that records it on both runtimes."""
    llvm = find_llvm()
    folder = os.path.dirname(llvm.openmp_library)
    if llvm.release != 22 or not os.path.exists(f"{folder}/libomptarget.so"):
        pytest.skip("LLVM 22's own runtime is missing; install Debian's liboffload-22-dev")

    def build(source):
        flags = ["-fopenmp", f"-fopenmp-targets={llvm.triple}", "-fopenmp-version=52"]
        flags += ["-fopenmp-extensions", f"-Wl,-rpath,{folder}", "-lm"]
        flags += ["--driver-mode=g++"] if source.suffix == ".cpp" else []
        shell(llvm.clang, source, *flags, cwd=tmp_path)
        return compare

    def compare(**variables):
        command = ["tofrom", "run", "--devices=4", "./a.out"]
        theirs = record(lambda env: shell("./a.out", cwd=tmp_path, env=env), **variables)
        ours = record(lambda env: shell(*command, cwd=tmp_path, env=env), **variables)
        return _started_on_first_use(theirs), ours

    return build


def _started_on_first_use(lines):
    """LLVM starts every device at once. tofrom starts one when it first loads kernels."""
    used = [line.split()[1].rstrip(",") for line in lines if line.startswith("load")]
    kept = []
    for line in lines:
        event, _, number = line.partition(" ")
        if event == "load":
            kept.append(f"initialize {number.partition(',')[0]}")
        if event != "initialize" and (event != "finalize" or number in used):
            kept.append(line)
    return kept


@pytest.mark.parametrize("source", sampled(LIKE_LLVM, one_in=7), ids=lambda path: path.name)
def test_a_tool_records_what_it_does_on_llvm(on_both, source):
    compare = on_both(source)
    theirs, ours = compare()
    assert any("begin target" in line for line in ours)
    assert ours == theirs
    if source.parent != SHARED / "solvers":
        theirs, ours = compare(RECORD_PLAIN="1")
        assert ours == theirs


def test_the_only_difference_in_a_deep_copy_is_that_pointers_are_left_out(on_both):
    theirs, ours = on_both(SHARED / "solvers/sparse_product.c")()
    assert ours != theirs
    assert ours == [line.replace("to host>0 32 bytes", "to host>0 8 bytes") for line in theirs]


def test_a_tool_may_be_a_library_that_the_program_is_linked_with(shell, recorder, record, tmp_path):
    shell("tofrom-cc", SHARED / "solvers/axpy.c", "-Wl,--no-as-needed", recorder, cwd=tmp_path)

    def run(env):
        shell("./a.out", cwd=tmp_path, env={"RECORD": env["RECORD"]})

    assert "  end submit 0 teams" in record(run)


def test_a_tool_calls_routines_from_its_callbacks(check_case):
    check_case(HERE / "programs/asking_tool.c")


def test_a_construct_in_a_callback_is_refused(run_source):
    result = run_source(HERE / "programs/asking_tool.c", cflags="-DOFFLOADS")
    assert result.returncode == 70
    assert "an OMPT callback may call OpenMP routines, but not run a target" in result.stderr


@pytest.mark.parametrize(
    ("name", "status"),
    [
        ("checker/result_never_copied_back.c", 66),
        ("constructs/host_threads.c", 0),
        ("unified/close_gets_its_own_storage.c", 0),
        ("solvers/mesh_type.f90", 0),
    ],
)
def test_a_tool_changes_no_verdict_and_every_event_ends(run_source, record, name, status):
    def run(env):
        assert run_source(SHARED / name, env=env).returncode == status

    events = [line.split()[:2] for line in record(run)]
    for event in ("target", "alloc", "submit"):
        assert events.count(["begin", event]) == events.count(["end", event]) > 0


def test_a_library_that_is_opened_twice_is_loaded_twice(shell, record, write_source, tmp_path):
    library = HERE.parent / "projects/programs/scale.c"
    shell("tofrom-cc", "-shared", "-fPIC", library, "-o", "scale.so", cwd=tmp_path)
    write_source("""
        #include <dlfcn.h>
        int main(void) {
          double values[2] = {1, 2};
          for (int round = 0; round < 2; round++) {
            void *library = dlopen("./scale.so", RTLD_NOW);
            ((int (*)(double *, int, double))dlsym(library, "scale"))(values, 2, 3);
            dlclose(library);
          }
        }
    """)
    shell("tofrom-cc", "main.c", cwd=tmp_path)
    lines = record(lambda env: shell("./a.out", cwd=tmp_path, env=env))
    assert sum(line.startswith("load") for line in lines) >= 2
    assert lines.count("initialize 0") == lines.count("finalize 0")
