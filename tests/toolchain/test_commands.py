"""`tofrom-cc`, `tofrom-c++` and `tofrom-fortran`, used as build tools use them."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tofrom.errors import UsageError
from tofrom.toolchain.arguments import expand_response_files
from tofrom.toolchain.build import build_program, is_source

CC, CXX, FORTRAN = (
    str(Path(sys.executable).with_name(f"tofrom-{name}")) for name in ("cc", "c++", "fortran")
)
KERNEL = """#include <omp.h>
int on_device(void) {
  int on_host = 1;
#pragma omp target map(from: on_host)
  on_host = omp_is_initial_device();
  return !on_host;
}
"""
MAIN = "int on_device(void);\nint main(void) { return !on_device(); }\n"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    path = tmp_path / "café $1 folder"
    path.mkdir()
    monkeypatch.chdir(path)
    (path / "kernel.c").write_text(KERNEL)
    (path / "main.c").write_text(MAIN)
    return path


def run(*command, **keywords):
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **keywords)


def succeed(*command, **keywords):
    """Silently."""
    result = run(*command, **keywords)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def test_static_and_shared_libraries(folder):
    succeed(CC, "-c", "-fPIC", folder / "kernel.c", "main.c")
    succeed("ar", "rcs", "libstatic.a", "kernel.o")
    succeed(CC, "main.o", "-L.", "-lstatic", "-o", "static")
    succeed("./static")
    succeed(CC, "-shared", "kernel.o", "-o", "libshared.so")
    succeed(CC, "main.o", "-L.", "-lshared", "-Wl,-rpath,$ORIGIN", "-o", "shared")
    succeed("./shared")


def test_a_projects_gpu_flags_give_an_emulated_build(folder):
    (folder / "flags").write_text('-fopenmp=libomp --offload-arch=gfx90a\n"-o" "my program"')
    gpu = ["-fopenmp-targets=nvptx64-nvidia-cuda", "-Xopenmp-target", "-march=sm_80"]
    succeed(CC, "-Werror", "@flags", *gpu, "kernel.c", "main.c")
    succeed("./my program")


def test_preprocessing_and_dependencies(folder):
    assert "omp_is_initial_device" in succeed(CC, "-E", "kernel.c")
    assert succeed(CC, "-MM", "kernel.c") == "kernel.o: kernel.c\n"
    succeed(CC, "-c", "-MD", "-MT", "target", "-MF", "kernel.d", "kernel.c")
    dependencies = (folder / "kernel.d").read_text()
    assert dependencies.startswith("target: kernel.c") and "omp.h" in dependencies
    assert sorted(os.listdir()) == ["kernel.c", "kernel.d", "kernel.o", "main.c"]


def test_source_from_standard_input(folder):
    succeed(CC, "-x", "c", "-", "-o", "program", input=KERNEL + MAIN)
    succeed("./program")


def test_no_check_leaves_the_hooks_out(folder):
    source = "void set(int *p) { *p = 1; }"
    command = (CC, "-S", "-x", "c", "-", "-o", "-")
    assert "__tofrom_store" in succeed(*command, input=source)
    assert "__tofrom_store" not in succeed(*command, "--no-check", input=source)


def test_a_compile_error_is_the_compilers_own(folder):
    (folder / "bad.c").write_text("int main(void) { return missing; }")
    result = run(CC, "bad.c")
    assert result.returncode == 1
    assert result.stderr.count("undeclared identifier 'missing'") == 1
    assert "no such file" in run(CC, "absent.c").stderr


def test_a_failed_link_leaves_no_temporary_file(folder, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("scratch")
    assert run(CC, "kernel.c", env={**os.environ, "TMPDIR": str(scratch)}).returncode == 1
    assert not os.listdir(scratch)


def test_bad_input_gets_one_line(folder):
    (folder / "loop").write_text("@loop")
    for result in (
        run(CC, "@loop"),
        run(CC, "-static", "main.c", "kernel.c"),
        run(CC, "main.c", env={**os.environ, "TOFROM_LLVM": str(folder)}),
    ):
        assert result.returncode == 2
        assert result.stderr.startswith("tofrom: ") and result.stderr.count("\n") == 1


def test_response_files_follow_the_compilers_quoting(folder):
    (folder / "outer").write_bytes(b"\xef\xbb\xbf-Da=\\\"b\\\"\r\n'c d' @inner")
    (folder / "inner").write_text('e\\ f "g"h')
    assert expand_response_files(["@outer", "@none"]) == ['-Da="b"', "c d", "e f", "gh", "@none"]


def test_build_program_refuses_what_it_cannot_build(folder):
    assert is_source("a.F90") and is_source("a.cpp") and not is_source("a.out")
    with pytest.raises(UsageError, match="no such file"):
        build_program(Path("absent.c"), Path("program"), [], check=True)
    with pytest.raises(UsageError, match="did not build"):
        build_program(Path("main.c"), Path("program"), [], check=True)


@pytest.mark.fortran
def test_fortran_modules_and_mixed_languages(folder):
    (folder / "data.f90").write_text(
        "module shared\n integer :: v(4) = 1\n"
        " interface\n  integer function on_device() bind(c)\n  end\n end interface\nend\n"
    )
    (folder / "main.f90").write_text(
        "use shared\n!$omp target map(v)\nv(2) = 5\n!$omp end target\n"
        "print '(I0)', sum(v) + on_device()\nend\n"
    )
    succeed(CC, "-c", "kernel.c")
    succeed(FORTRAN, "-c", "data.f90")
    succeed(FORTRAN, "-O2", "main.f90", "data.o", "kernel.o", "-o", "program")
    assert succeed("./program") == "9\n"


@pytest.mark.skipif(not shutil.which("cmake"), reason="CMake is not installed")
def test_cmake_finds_the_compiler_and_openmp(tmp_path):
    (tmp_path / "kernel.c").write_text(KERNEL)
    (tmp_path / "main.c").write_text(MAIN)
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.13)\nproject(demo C)\nfind_package(OpenMP REQUIRED)\n"
        "add_library(kernel kernel.c)\ntarget_link_libraries(kernel PUBLIC OpenMP::OpenMP_C)\n"
        "add_executable(demo main.c)\ntarget_link_libraries(demo kernel)\n"
    )
    build = tmp_path / "build"
    log = succeed("cmake", "-S", tmp_path, "-B", build, env={**os.environ, "CC": CC})
    assert "identification is Clang" in log
    succeed("cmake", "--build", build)
    succeed(build / "demo")


def test_the_cxx_command_links_the_cxx_library(folder):
    (folder / "main.cpp").write_text(
        '#include <string>\nint main() { try { throw std::string("x"); } catch (...) {} }'
    )
    succeed(CXX, "main.cpp")
    succeed("./a.out")
