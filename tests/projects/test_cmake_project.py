"""A project in three languages, with its own GPU flags, from CMake to one report."""

import json
import shutil
from pathlib import Path

import pytest

FILES = {
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.20)
        project(mixed C CXX Fortran)
        find_package(OpenMP REQUIRED)
        add_compile_options(-O2 --offload-arch=gfx90a)
        add_link_options(--offload-arch=gfx90a)
        add_library(scale SHARED scale.c)
        target_link_libraries(scale PUBLIC OpenMP::OpenMP_C)
        add_library(fields STATIC fields.f90)
        target_link_libraries(fields PUBLIC OpenMP::OpenMP_Fortran)
        add_executable(right right.f90)
        target_link_libraries(right fields scale)
        add_executable(wrong wrong.cpp)
        target_link_libraries(wrong fields scale)
        enable_testing()
        add_test(NAME right COMMAND right)
        add_test(NAME wrong COMMAND wrong)
    """,
    "fields.f90": """
        module fields
          use iso_c_binding
          interface
            integer(c_int) function times(values, count, factor) bind(c, name='scale')
              import
              real(c_double) :: values(*)
              integer(c_int), value :: count
              real(c_double), value :: factor
            end function
          end interface
        contains
          subroutine fill(values) bind(c)
            real(c_double) :: values(8)
            integer :: i
            !$omp target teams distribute parallel do map(from: values)
            do i = 1, 8
              values(i) = i
            end do
          end subroutine
        end module
    """,
    "right.f90": """
        use fields
        real(c_double) :: values(8)
        call fill(values)
        if (times(values, 8, 2d0) /= 1) error stop
        if (sum(values) /= 72) error stop
        end
    """,
    "wrong.cpp": """
        #include <vector>
        extern "C" void fill(double *);
        extern "C" double first_doubled_wrongly(double *, int);
        int main() {
          std::vector<double> values(8);
          fill(values.data());
          return first_doubled_wrongly(values.data(), 8) < 0;
        }
    """,
}


@pytest.mark.fortran
@pytest.mark.skipif(not shutil.which("cmake"), reason="CMake is not installed")
@pytest.mark.repeat
def test_ctest_gives_one_report(shell, tmp_path):
    project = tmp_path / "mon modèle"
    project.mkdir()
    for name, text in FILES.items():
        (project / name).write_text(text)
    shutil.copy(Path(__file__).parent / "programs" / "scale.c", project)
    compilers = {"CC": "tofrom-cc", "CXX": "tofrom-c++", "FC": "tofrom-fortran"}
    shell("cmake", "-S", ".", "-B", "build", cwd=project, env=compilers)
    shell("cmake", "--build", "build", cwd=project)

    command = ("tofrom", "run", "--report=all.sarif", "ctest", "--test-dir", "build")
    assert "1 tests failed out of 2" in shell(*command, cwd=project, status=66).stdout
    [result] = json.loads((project / "all.sarif").read_text())["runs"][0]["results"]
    place = result["locations"][0]["physicalLocation"]
    assert (result["ruleId"], place["artifactLocation"]["uri"]) == ("stale-read", "scale.c")
