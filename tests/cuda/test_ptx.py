"""Building for the GPU, on a machine without one. NVIDIA's assembler judges the PTX, and
the simulator runs it.
"""

import os
import re
import subprocess

import pytest
from elftools.elf.elffile import ELFFile
from gpu_programs import OWN, build_fake_driver, compile_with, programs, simulated
from repeats import sampled
from simulator.translate import resources_of
from worksharing import c_program

import tofrom
from tofrom.toolchain.driver import Language, run_compiler
from tofrom.toolchain.llvm import find_llvm
from tofrom.toolchain.nvptx import image, target

# These are slow on the simulator, and the self-test in test_back_end.py covers their subjects.
ALSO_TESTED_BRIEFLY = {"cuda-loops", "cuda-reductions", "cuda-regions", "cuda-threads"}
KERNEL = """
    int main(void) {
      int x = 0;
    #pragma omp target map(x)
      x = 3;
      return x;
    }
"""


@pytest.fixture(scope="module")
def fake_driver(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fake")
    build_fake_driver(folder)
    return folder


def ptx_in(path) -> str:
    with open(path, "rb") as file:
        elf = ELFFile(file)
        symbols = elf.get_section_by_name(".symtab").get_symbol_by_name("ptx")
        if not symbols:
            return ""
        file.seek(next(elf.address_offsets(symbols[0]["st_value"])))
        return file.read(symbols[0]["st_size"]).decode()


def assembled(path, architecture="sm_90") -> str:
    ptx = path.with_suffix(".ptx")
    ptx.write_text(ptx_in(path))
    command = [target.find_nvidia_file("bin/ptxas"), f"-arch={architecture}", "-O1", ptx]
    run = subprocess.run(
        [*command, "-o", ptx.with_suffix(".cubin")], capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    return ptx.read_text()


def cc(*arguments, **keywords):
    run = compile_with(".c", *arguments, **keywords)
    assert (run.returncode, run.stderr) == (0, "")


def cases(*, own):
    return [
        pytest.param(
            each,
            id=each.name,
            marks=[pytest.mark.fortran] * each.is_fortran
            + [pytest.mark.repeat] * (each.name in ALSO_TESTED_BRIEFLY),
        )
        for each in programs()
        if each.devices == 1 and (each.source.parent == OWN) == own
    ]


# The programs that are not written for the GPU have their first run on the emulated device.
@pytest.mark.parametrize("program", cases(own=True) + sampled(cases(own=False), one_in=40))
def test_a_program_compiles_to_ptx_that_assembles_and_runs(program, fake_driver, tmp_path):
    build = program.build(tmp_path, "sm_90")
    assert build.returncode == 0, build.stderr
    ptx = ptx_in(tmp_path / program.name)
    launches = re.search(r"omp target(?! (enter|exit|data|update))|do concurrent", program.text)
    assert (".entry __omp_offloading_" in ptx) == bool(launches)
    if program.source == OWN / "team_local.cpp":
        assert "scratch$ref" not in ptx
        assert "ordinary$ref" in ptx

    environment = simulated(fake_driver) | program.environment
    if program.source.parent != OWN:  # thousands of teams would take the simulator too long
        environment["FAKE_MULTIPROCESSORS"] = "4"
    if "requires unified_shared_memory" in program.text:
        environment["FAKE_PAGEABLE"] = "1"
    path = tmp_path / program.name
    result = tofrom.run(path, options=program.options, env=environment, timeout=300)
    program.assert_as_stated(result)


def test_the_device_runtime_compiles_without_warnings(monkeypatch, tmp_path):
    """A user's build leaves warnings off, since their Clang may be newer than ours."""
    strict = (*image._RUNTIME_FLAGS, "-Wall", "-Wextra", "-Werror")
    monkeypatch.setattr(image, "_RUNTIME_FLAGS", strict)
    llvm = find_llvm()
    image._compile_runtime(llvm, target.choose_target(llvm, [90]), str(tmp_path / "runtime.bc"))
    assert (tmp_path / "runtime.bc").stat().st_size > 0


def test_the_host_cannot_update_a_team_local_global_on_the_emulated_device(check_case):
    (finding,) = check_case(OWN / "team_local.cpp").findings
    assert finding.variable == "visible"


GENERIC = """
    static double tile{0}[{1}];
    #pragma omp allocate(tile{0}) allocator(omp_pteam_mem_alloc)
    #pragma omp declare target(tile{0})
    void work{0}(double *a, int n) {{
    #pragma omp target teams distribute map(a[0:n])
      for (int i = 0; i < n; i++) {{
        double local[{2}];
    #pragma omp parallel for
        for (int j = 0; j < n; j++) tile{0}[j] = local[j] = a[j];
    #pragma omp parallel for
        for (int j = 0; j < n; j++) {{
          double kept[{3}];
    #pragma unroll
          for (int k = 0; k < {3}; k++) kept[k] = a[j + k];
          for (int round = 0; round < n; round++)
    #pragma unroll
            for (int k = 0; k < {3}; k++) kept[k] *= kept[(k + 3) % {3}];
    #pragma unroll
          for (int k = 0; k < {3}; k++) a[j + k] = kept[k] + tile{0}[n - j] + local[n - j];
        }}
      }}
    }}
"""


def build_generic(write_source, tmp_path, *kernels):
    """Each kernel has a tile, a team's local array and a thread's own, of these lengths."""
    text = "".join(GENERIC.format(number, *sizes) for number, sizes in enumerate(kernels))
    source = write_source(f"    #include <omp.h>\n{text}    int main(void) {{}}")
    return compile_with(".c", source, "-O2", "--offload-arch=sm_90", "-o", tmp_path / "main")


def test_a_kernel_pays_for_no_other_kernel(write_source, tmp_path):
    light, heavy = (4096, 8, 1), (4096, 8, 60)
    assert build_generic(write_source, tmp_path, light, heavy, light).returncode == 0
    resources = resources_of(ptx_in(tmp_path / "main"))
    first, second, third = (resources[name] for name in sorted(resources))
    assert first[0] == third[0] <= 48 and second[0] > 120
    assert all(32768 < shared < 34000 for _, shared in resources.values())


def test_locals_leave_team_memory_to_the_program_s_own_variables(write_source, tmp_path):
    assert build_generic(write_source, tmp_path, (4096, 4096, 1)).returncode == 0
    ((_, shared),) = resources_of(ptx_in(tmp_path / "main")).values()
    assert shared < 36000
    refused = build_generic(write_source, tmp_path, (7000, 8, 1))
    assert refused.returncode == 2 and refused.stderr.count("\n") == 1
    assert "of team-shared memory, 56000 of them for tile0; the limit is 49152" in refused.stderr


def test_the_device_runtime_keeps_nothing_that_teams_would_share(tmp_path):
    """The simulator runs one team at a time, so it could not show this."""
    llvm, output = find_llvm(), tmp_path / "runtime.bc"
    image._compile_runtime(llvm, target.choose_target(llvm, [90]), str(output))
    text = subprocess.check_output([target.tool(llvm, "llvm-dis"), output, "-o", "-"], text=True)
    variables = re.findall(r"^@.* global .*", text, re.MULTILINE)
    assert variables and all("addrspace(3) global" in each for each in variables)


def test_objects_and_archives_bring_their_code_to_the_link(write_source, tmp_path):
    twice = "int twice(int x) { return 2 * x; }\n#pragma omp declare target(twice)\n"
    sources = {
        "twice": twice,
        "unused": KERNEL.replace("main", "unused"),
        "main": "int twice(int);\n" + KERNEL.replace("x = 3", "x = twice(x + 4)"),
    }
    for name, text in sources.items():
        write_source(text, f"{name}.c")
    cc("-c", "--offload-arch=sm_75,sm_120", "twice.c", "unused.c", "main.c", cwd=tmp_path)
    subprocess.run(["ar", "rc", "libparts.a", "twice.o", "unused.o"], cwd=tmp_path, check=True)
    cc("main.o", "libparts.a", "-Wl,--gc-sections", "-o", "main", cwd=tmp_path)
    ptx = assembled(tmp_path / "main", "sm_75")
    assert re.findall(r"\.entry __omp_offloading_\w+?_\w+?_(\w+)_l", ptx) == ["main"]
    assert tofrom.run(tmp_path / "main").returncode == 8


def test_a_shared_library_has_its_own_image(write_source, tmp_path):
    library = tmp_path / "libkernel.so"
    cc(write_source(KERNEL), "--offload-arch", "sm_100a", "-shared", "-fPIC", "-o", library)
    assert ".target sm_90" in assembled(library, "sm_100")


def test_what_the_device_runtime_lacks_is_named_and_can_be_left_out(write_source, tmp_path):
    source = write_source("""
        #include <stdlib.h>
        int main(void) {
          int x = 0;
        #pragma omp target parallel reduction(task, +: x)
          x = rand();
        }
    """)
    arguments = [source, "--offload-arch=sm_80", "-o", tmp_path / "main"]
    run = compile_with(".c", *arguments)
    assert run.returncode == 2
    assert "not available on the GPU: the `task` modifier of a reduction, rand;" in run.stderr
    assert not (tmp_path / "main").exists()
    cc(*arguments, env={**os.environ, "TOFROM_OPTIONS": "--device=emulated"})
    assert ptx_in(tmp_path / "main") == ""


@pytest.mark.parametrize(
    ("architecture", "reason"), [("sm_80", "install tofrom's `cuda` extra"), ("sm_60", "too old")]
)
def test_without_the_means_the_build_is_for_the_emulated_device(
    architecture, reason, write_source, tmp_path, monkeypatch, capfd
):
    monkeypatch.setattr(target, "find_nvidia_file", lambda path: None)
    arguments = [f"--offload-arch={architecture}", "-o", str(tmp_path / "main")]
    assert run_compiler(Language.C, [str(write_source(KERNEL)), *arguments], check=False) == 0
    (warning,) = capfd.readouterr().err.splitlines()
    assert "building for the emulated device only" in warning
    assert reason in warning
    assert tofrom.run(tmp_path / "main").returncode == 3


def test_damaged_gpu_code_is_refused(write_source, tmp_path):
    path = tmp_path / "main.o"
    cc("-c", write_source(KERNEL), "--offload-arch=sm_80", "-o", path)
    path.write_bytes(path.read_bytes().replace(b"tofromG1", b"tofromG0"))
    run = compile_with(".c", path, "-o", tmp_path / "main")
    assert run.returncode == 2
    assert run.stderr == "tofrom: an object's GPU code is damaged; build every file again\n"


@pytest.mark.repeat
def test_random_worksharing_loops_give_their_results(fake_driver, tmp_path):
    source, program = tmp_path / "main.c", tmp_path / "program"
    source.write_text(c_program(11, 20))
    cc("--no-check", "-O1", "-w", "--offload-arch=sm_90", source, "-o", program)
    environment = simulated(fake_driver) | {"FAKE_MULTIPROCESSORS": "4"}
    result = tofrom.run(program, options=["--device=cuda"], env=environment, timeout=300)
    assert (result.stdout, result.returncode, result.warnings) == ("done\n", 0, ())
