"""The CUDA back end, through the real cuda-bindings, against fake_driver.c."""

import collections
import ctypes.util
import os
import subprocess
from pathlib import Path

import pytest
from gpu_programs import build_fake_driver, compile_with, simulated

import tofrom

HERE = Path(__file__).parent
EXERCISES = HERE / "exercises.c"
UNIFIED = """
    #pragma omp requires unified_shared_memory
    int counted[1] = {4};
    #pragma omp declare target(counted)
    int main(void) {
      int close[1] = {6};
    #pragma omp target map(close, tofrom: close)
      close[0]++;
      return close[0];
    }
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fake")
    build_fake_driver(folder)
    build = compile_with(".c", EXERCISES, "--offload-arch=sm_80", "-o", folder / "exercises")
    assert build.returncode == 0, build.stderr
    return folder


@pytest.fixture
def on_fake(built, tmp_path):
    """Returns the result, and the details of the driver's calls by their names."""

    def run(arguments="", *, program=built / "exercises", options=(), **settings):
        log = tmp_path / "calls"
        log.write_text("")
        environment = {"LD_LIBRARY_PATH": str(built), "FAKE_LOG": str(log), "FAKE_KERNEL": "1"}
        environment |= {name: str(value) for name, value in settings.items()}
        result = tofrom.run(
            program,
            *arguments.split(),
            options=["--device=cuda", *options],
            env=environment,
            cwd=tmp_path,
            timeout=300,
        )
        calls = collections.defaultdict(list)
        for line in log.read_text().splitlines():
            name, _, details = line.partition(" ")
            calls[name].append(details.strip())
        return result, calls

    return run


def assert_clean(result):
    remarks = result.stderr.replace("tofrom: no kernel ran on a device, so none was checked\n", "")
    assert (result.returncode, remarks) == (0, "")


def assert_one_line(result, status, text):
    assert result.returncode == status, result.stderr
    assert text in result.stderr
    assert result.stderr.count("\n") == 1


def test_copies_of_every_size_arrive_before_the_kernel_and_return_after_it(on_fake):
    sizes = (1, 16384, 16385, 262144, 1_000_003, 9_000_001)
    result, calls = on_fake(" ".join(f"round-trip {size}" for size in sizes))
    assert_clean(result)
    assert len(calls["cuLaunchKernel"]) == len(sizes)
    assert len(calls["cuModuleLoadDataEx"]) == 1


def test_closing_a_library_unloads_its_kernels_and_checks_the_status(
    on_fake, write_source, tmp_path
):
    library = write_source(
        """
        void work(void) {
          int cell[1] = {0};
        #pragma omp target map(cell)
          cell[0]++;
        }
        """,
        "work.c",
    )
    main = write_source(
        """
        #include <dlfcn.h>
        int main(void) {
          void *library = dlopen("./work.so", RTLD_NOW);
          ((void (*)(void))dlsym(library, "work"))();
          return dlclose(library);
        }
        """,
        "main.c",
    )
    flags = ["-shared", "-fPIC", "--offload-arch=sm_80", "-o", tmp_path / "work.so"]
    build = compile_with(".c", library, *flags)
    assert build.returncode == 0, build.stderr
    subprocess.run(["cc", main, "-o", tmp_path / "main"], check=True)
    result, calls = on_fake(program=tmp_path / "main")
    assert_clean(result)
    assert len(calls["cuModuleUnload"]) == len(calls["cuModuleLoadDataEx"]) == 1
    result, _ = on_fake(program=tmp_path / "main", FAKE_FAIL="cuModuleUnload 999")
    assert_one_line(result, 70, "CUDA_ERROR_UNKNOWN")


def test_a_deep_copy_takes_few_transfers_and_one_allocation(on_fake):
    result, calls = on_fake("deep-copy 5000")
    assert_clean(result)
    assert len(calls["cuMemcpyHtoDAsync"]) + len(calls["cuMemcpyDtoHAsync"]) < 250
    assert len(calls["cuMemAlloc"]) == 1


def test_more_small_data_than_the_cache_holds(on_fake):
    assert_clean(on_fake("scattered 1200")[0])


@pytest.mark.parametrize("arguments", ["random 5000", "outside 0 random 3000"])
def test_the_cache_agrees_with_plain_memory(on_fake, arguments):
    assert_clean(on_fake(arguments)[0])


def test_each_host_thread_has_a_stream(on_fake):
    result, calls = on_fake("threads 3000")
    assert_clean(result)
    assert len(calls["cuStreamCreate"]) == 4 + 1  # and one for staging


def test_large_blocks_are_reused_and_given_back_when_memory_is_short(on_fake):
    arguments = "round-trip 2000000 round-trip 2000000 round-trip 3000000"
    result, calls = on_fake(arguments, FAKE_MEMORY=15_000_000)
    assert_clean(result)
    assert (len(calls["cuMemAlloc"]), len(calls["cuMemFree"])) == (3, 1)  # one was refused


def test_a_full_device_names_the_map(on_fake):
    result, _ = on_fake("round-trip 2000000", FAKE_MEMORY=1_000_000)
    (finding,) = result.findings
    assert (result.returncode, finding.kind) == (66, "device-out-of-memory")
    assert "a[0:2000000] needs 8 MB" in finding.message


def test_geometry_follows_the_kernel_and_its_clauses(on_fake):
    result, calls = on_fake("geometry 1000")
    assert_clean(result)
    assert calls["cuLaunchKernel"] == ["8 128", "1000 128", "3 40", "782 128 reduces"]


def test_a_fault_names_the_kernel_and_its_arguments(on_fake):
    result, _ = on_fake("fault 1", FAKE_FAULT=700)
    (finding,) = result.findings
    lines = EXERCISES.read_text().splitlines()
    assert "the faulting kernel" in lines[finding.location.line - 1]
    assert (finding.kind, result.returncode) == ("kernel-crash", 66)
    assert f"_fault_l{finding.location.line} touches an address" in finding.message
    assert finding.history[0].startswith("mapped")
    assert "forgotten is not mapped" in finding.history[1]


def test_another_thread_s_copy_does_not_hide_a_fault(on_fake):
    result, _ = on_fake("fault-beside-copies 1", FAKE_FAULT=700, FAKE_MEETINGS=1)
    assert ([each.kind for each in result.findings], result.returncode) == (["kernel-crash"], 66)
    assert "driver" not in result.stderr


def test_a_kernel_runs_during_a_large_copy_unless_it_needs_the_data(on_fake):
    assert_clean(on_fake("overlap 3000000", FAKE_MEETINGS=1)[0])


def test_bound_threads_leave_large_copies_their_cores(on_fake):
    _, free = on_fake("round-trip 4000000")
    result, bound = on_fake("threads 1 round-trip 4000000", OMP_PROC_BIND="true")
    assert_clean(result)
    assert set(free["cuMemcpyHtoDAsync"]) <= set(bound["cuMemcpyHtoDAsync"])


def test_a_copy_within_the_card_does_not_cross_the_bus(on_fake):
    result, calls = on_fake("within 4000000")
    assert_clean(result)
    assert calls["cuMemcpyAsync"] == ["4000000"]
    crossed = calls["cuMemcpyHtoDAsync"] + calls["cuMemcpyDtoHAsync"]
    assert sum(map(int, crossed)) < 100_000  # the kernels' settings, and a sample of the bytes


def test_a_rectangle_takes_one_transfer_for_each_plane(on_fake):
    result, calls = on_fake("rectangle 0")
    assert_clean(result)
    assert calls["cuMemcpy2DAsync"] == ["12 200"] * 4
    assert len(calls["cuMemcpyHtoDAsync"] + calls["cuMemcpyDtoHAsync"]) < 10  # kernels' settings


def test_asking_what_is_present_keeps_copies_in_batches(on_fake):
    _, plain = on_fake("deep-copy 500")
    _, asked = on_fake("is-present 0 deep-copy 500")
    assert len(asked["cuStreamSynchronize"]) < 2 * len(plain["cuStreamSynchronize"]) < 100


def test_an_exit_handler_from_before_the_first_directive_gets_its_data(on_fake):
    result, _ = on_fake("at-exit 0")
    assert (result.returncode, result.stdout, result.stderr) == (0, "at exit 1\n", "")


def test_the_self_test_passes_on_the_simulator_and_fails_on_an_idle_card(built, run_tofrom):
    passed = run_tofrom("doctor", "--device=cuda", env=simulated(built))
    assert passed.returncode == 0, passed.stdout + passed.stderr
    assert "can be trusted" in passed.stdout
    idle = {"LD_LIBRARY_PATH": str(built), "FAKE_LOG": os.devnull}
    failed = run_tofrom("doctor", "--device=cuda", env=idle)
    assert failed.returncode == 70 and "wrong   reductions" in failed.stdout


@pytest.mark.repeat
def test_the_benchmark_checks_its_results_on_the_simulator(built, tmp_path):
    source, flags = HERE.parents[1] / "benchmarks/gpu/costs.c", "-O3 -fopenmp-version=52"
    options, env = ["--device=cuda"], simulated(built)
    result = tofrom.run(source, "small", cflags=flags, options=options, env=env, timeout=300)
    assert_clean(result)
    assert {"round-trip", "reduction", "generic", "triad"} < set(result.stdout.split())


def test_a_broken_card_is_not_blamed_on_the_kernel(on_fake):
    result, _ = on_fake("fault 1", FAKE_FAULT=214)
    assert_one_line(result, 70, "could not run a kernel: CUDA_ERROR_ECC_UNCORRECTABLE")


@pytest.mark.parametrize("size", [100, 5_000_000])
def test_unreadable_host_memory_is_a_finding(on_fake, size):
    result, _ = on_fake(f"unreadable {size}")
    assert [finding.kind for finding in result.findings] == ["map-overflow"]


def test_every_status_is_checked(on_fake, built, tmp_path):
    arguments = ["round-trip", "10", "round-trip", "2000000", "round-trip", "3000000"]
    _, calls = on_fake(" ".join(arguments), FAKE_MEMORY=50_000_000)
    assert {"cuLaunchKernel", "cuMemFree", "cuEventRecord"} < set(calls)
    settings = {"LD_LIBRARY_PATH": str(built), "FAKE_LOG": os.devnull, "FAKE_MEMORY": "50000000"}
    settings |= {"TOFROM_OPTIONS": "--device=cuda", "FAKE_KERNEL": "1"}
    for name in calls:
        environment = {**os.environ, **settings, "FAKE_FAIL": f"{name} 999"}
        command = [built / "exercises", *arguments]
        run = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
        assert_one_line(run, 70, "CUDA_ERROR_UNKNOWN")


@pytest.mark.parametrize(
    ("settings", "status", "text"),
    [
        ({"FAKE_FAIL": "cuInit 100"}, 70, "needs an NVIDIA GPU, and there is none"),
        ({"FAKE_FAIL": "cuModuleLoadDataEx 218"}, 70, "(ptxas fatal: no such instruction)"),
        ({"FAKE_MAJOR": 7}, 70, "--offload-arch=sm_70"),
        ({"LIBOMPTARGET_HEAP_SIZE": "lots"}, 2, "must be a number of bytes"),
    ],
)
def test_refusals(on_fake, settings, status, text):
    assert_one_line(on_fake("round-trip 1", **settings)[0], status, text)


def test_a_driver_that_has_shut_down_at_exit_is_no_failure(on_fake):
    assert_clean(on_fake("round-trip 1", FAKE_FAIL="cuModuleUnload 4")[0])


def test_llvm_s_limits_reach_the_driver(on_fake):
    _, calls = on_fake("round-trip 1", LIBOMPTARGET_STACK_SIZE=4096, LIBOMPTARGET_HEAP_SIZE=8192)
    assert calls["cuCtxSetLimit"] == ["0 4096", "2 8192"]


def test_a_source_is_built_for_the_card_and_unified_memory_needs_its_support(on_fake, write_source):
    source = write_source(UNIFIED)
    assert_one_line(on_fake(program=source)[0], 70, "Fake GPU cannot reach the host's pageable")
    result, _ = on_fake(program=source, FAKE_PAGEABLE=1, FAKE_MAJOR=8)
    assert (result.returncode, result.stderr) == (7, "")


def test_the_same_binary_runs_on_the_emulated_device(built):
    assert_clean(tofrom.run(built / "exercises", "round-trip", "1000", options=["--no-check"]))


@pytest.mark.gpu
@pytest.mark.skipif(bool(ctypes.util.find_library("cuda")), reason="this machine has a driver")
def test_without_a_driver_one_line_says_so(built, run_tofrom):
    for program in ([EXERCISES], [built / "exercises", "round-trip", "1"]):
        result = run_tofrom("run", "--device=cuda", *program)
        assert_one_line(result, 70, "needs an NVIDIA GPU, and there is none")


def test_a_profile_measures_its_transfers(on_fake, write_source, tmp_path):
    source = write_source("""
        int main(void) {
          static int state[1000];
          for (int step = 0; step < 3; step++) {
        #pragma omp target map(tofrom: state)
            state[0]++;
          }
        }
    """)
    build = compile_with(".c", source, "-g", "--offload-arch=sm_80", "-o", tmp_path / "steps")
    assert build.returncode == 0, build.stderr

    result, _ = on_fake(program=tmp_path / "steps", options=["--profile"])

    assert result.profile.link is None and "estimate" not in result.stderr
    assert result.profile.total.bytes_moved == 24000 and result.profile.total.transfer_seconds > 0
    assert [note.kind for note in result.notes] == ["round-trip-transfer", "repeated-allocation"]


def test_a_library_shares_the_stream_of_an_interop_object(on_fake, built, tmp_path):
    program = tmp_path / "interop"
    flags = ["--offload-arch=sm_80", built / "libcuda.so.1", "-o", program]
    build = compile_with(".c", HERE / "interop.c", *flags)
    assert build.returncode == 0, build.stderr
    result, calls = on_fake(program=program)
    assert result.stdout.splitlines() == [
        "cuda 1 from nvidia, device 0, context 1",
        "targetsync is a cudaStream_t; as a number: the property is a pointer; "
        "use omp_get_interop_ptr",
        "platform 1, beyond the first -2, kept 0",
        "after use 0x1010102, after destroy 0x2020202, none 1",
    ]
    assert len(calls["cuStreamDestroy"]) == 1
    assert_one_line(result, 70, "interop.c:39: this interop object was never initialised, or has")


def test_an_ompt_tool_sees_the_gpu(on_fake, recorder, tmp_path):
    record = tmp_path / "record"
    result, _ = on_fake("round-trip 100", OMP_TOOL_LIBRARIES=recorder, RECORD=record)
    assert_clean(result)
    events = [line.split()[:2] for line in record.read_text().splitlines()]
    begun = [event for edge, event in events if edge == "begin"]
    assert begun == ["target", "alloc", "to", "target", "submit", "target", "from", "delete"]
    others = [event for event, _ in events if event not in ("begin", "end")]
    assert others == ["initialize", "load", "finalize", "tool"]
