"""Programs that also use CUDA themselves, or have several cards, against fake_driver.c."""

import pytest
from gpu_programs import OWN, build_fake_driver, compile_with, simulated

import tofrom

DECLARATIONS = """
    #include <omp.h>
    #include <stdio.h>
    int cuMemAllocManaged(void **address, size_t size, unsigned flags);
    int cuStreamCreate(void **stream, unsigned flags);
    int cuMemcpyDtoHAsync(void *to, void *from, size_t size, void *stream);
"""
MANAGED = """
    int main(void) {
      double given[4] = {7, 7, 7, 7}, alias[4], *managed;
    #pragma omp target
      ;
      if (cuMemAllocManaged((void **)&managed, sizeof given, 1)) return 1;
      int host = omp_get_initial_device();
      printf("%d", omp_target_memcpy(managed, given, sizeof given, 0, 0, 0, host));
      printf(" %d", omp_target_associate_ptr(alias, managed, sizeof alias, 0, 0));
      printf(" %.0f %d", managed[3], omp_target_is_accessible(managed, sizeof given, 0));
      printf(" %d\\n", omp_target_memcpy(managed, given, sizeof given, 8, 0, 0, host) != 0);
      omp_target_disassociate_ptr(alias, 0);
    }
"""
# A library reads the device's copy of `cell`, at an address that only a kernel has given away.
HANDED_OVER = """
    int main(void) {
      int cell[1] = {1}, seen = 0, *addresses[LENGTH], **list = addresses;
      void *stream;
    #pragma omp target data map(to: cell)
      {
        if (!LENGTH) cuMemAllocManaged((void **)&list, sizeof *list, 1);
    #pragma omp target CLAUSE
        list[0] = cell;
        cell[0] = 2;
    #pragma omp target update to(cell)
        cuStreamCreate(&stream, 0);
        cuMemcpyDtoHAsync(&seen, list[0], sizeof seen, stream);
      }
      printf("%d\\n", seen);
    }
"""
BY_RANK = """
    int main(void) {
      int number = -1, count = omp_get_num_devices();
    #pragma omp target device(5 % count) map(from: number)
      number = omp_get_device_num();
      printf("%d of %d\\n", number, count);
    }
"""


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fake")
    build_fake_driver(folder)
    return folder


@pytest.fixture
def on_simulator(driver, write_source, tmp_path):
    """Returns the result, and the lines of the driver's log."""

    def run(source, *flags, options=(), **settings):
        path = write_source(DECLARATIONS + source) if isinstance(source, str) else source
        flags = [*flags, "--no-check", "-O1", "--offload-arch=sm_90", driver / "libcuda.so.1"]
        build = compile_with(".c", path, *flags, "-o", tmp_path / "main")
        assert build.returncode == 0, build.stderr
        (log := tmp_path / "calls").write_text("")
        environment = simulated(driver) | {"FAKE_LOG": str(log)} | settings
        options = ["--device=cuda", *options]
        result = tofrom.run(tmp_path / "main", options=options, env=environment, timeout=300)
        return result, log.read_text().splitlines()

    return run


def test_managed_memory_is_a_device_pointer_up_to_its_end(on_simulator):
    result, _ = on_simulator(MANAGED)
    assert result.stdout == "0 0 7 1 1\n"
    assert [each.kind for each in result.findings] == ["invalid-device-pointer"]


@pytest.mark.parametrize(
    ("length", "clause"),
    [(1, "map(from: list[0:1])"), (20000, "map(from: list[0:20000])"), (0, "is_device_ptr(list)")],
)
def test_a_library_sees_new_data_at_an_address_that_a_kernel_stored(on_simulator, length, clause):
    result, _ = on_simulator(HANDED_OVER, f"-DLENGTH={length}", f"-DCLAUSE={clause}")
    assert (result.stdout, result.stderr) == ("2\n", "")


@pytest.mark.parametrize(("options", "number", "count"), [((), 2, 3), (["--devices=2"], 1, 2)])
def test_all_cards_are_offered_and_only_the_used_one_is_opened(
    on_simulator, options, number, count
):
    result, log = on_simulator(BY_RANK, options=options, FAKE_CARDS="3")
    assert (result.stdout, result.stderr) == (f"{number} of {count}\n", "")
    opened = [line for line in log if line.startswith("cuDevicePrimaryCtxRetain")]
    assert opened == [f"cuDevicePrimaryCtxRetain {number}"]


def test_a_heap_that_cannot_grow_gets_fewer_teams(on_simulator):
    result, log = on_simulator(OWN / "large_team_locals.c", LIBOMPTARGET_HEAP_SIZE="1000000")
    assert (result.stdout, result.stderr) == ("1689600 2700000\n", "")
    teams = [int(line.split()[1]) for line in log if line.startswith("cuLaunchKernel")]
    assert teams == [300, 13]


def test_the_simulator_keeps_the_heap_that_resident_teams_hold(on_simulator):
    text = """
        #include <stdlib.h>
        int main(int count, char **words) {
          int refused = 0;
        #pragma omp target teams num_teams(40) thread_limit(32) reduction(+: refused)
          {
            void *volatile block = malloc(count << 20);
            refused += !block;
            free(block);
          }
          printf("%d\\n", refused);
        }
    """
    assert on_simulator(text)[0].stdout == "32\n"
