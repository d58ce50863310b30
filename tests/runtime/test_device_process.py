"""The emulated device's isolation and lifetime, and what a program gets for bad input."""

import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from tofrom.toolchain.build import build_program
from tofrom.toolchain.llvm import find_llvm

HOST_MEMORY = r"""
    #include <stdlib.h>
    #include <sys/mman.h>
    static int global = 1;
    int main(int argc, char **argv) {
      int local = 1;
      int *places[] = {&global, &local, calloc(1, 64), calloc(1, 1 << 24), (int *)argv[0]};
      int *p = places[atoi(argv[1])], seen;
    #pragma omp target map(from: seen)
      seen = *p;
      return seen == 12345;
    }
"""
NO_KERNEL = "tofrom: no kernel ran on a device, so none was checked"
WHERE_AM_I = r"""
    #include <omp.h>
    #include <stdio.h>
    #include <stdlib.h>
    int main(int argc, char **argv) {
      int on_host, device = argc > 1 ? atoi(argv[1]) : omp_get_default_device();
    #pragma omp target map(from: on_host) device(device)
      on_host = omp_is_initial_device();
      printf("%d devices, on host %d\n", omp_get_num_devices(), on_host);
    }
"""


@pytest.fixture
def build(tmp_path, write_source):
    def build(text, *flags):
        build_program(write_source(text), tmp_path / "program", list(flags), check=True)
        return tmp_path / "program"

    return build


@pytest.fixture
def build_with_plain_clang(tmp_path, write_source):
    def build(text, *flags):
        llvm = find_llvm()
        libraries = Path(llvm.clang).resolve().parents[1] / "lib"
        if not list(libraries.glob("libomptarget.so*")):
            pytest.skip("plain Clang needs LLVM's libomptarget to link; install liboffload-22-dev")
        command = [llvm.clang, "-fopenmp", f"-fopenmp-targets={llvm.triple}", *flags]
        subprocess.run([*command, write_source(text), "-o", tmp_path / "plain"], check=True)
        return tmp_path / "plain"

    return build


def run(*command, **keywords):
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **keywords)


def launcher_for(randomised):
    """Some containers forbid `setarch -R`. The rest of each test still holds there."""
    if randomised or not shutil.which("setarch") or run("setarch", "-R", "true").returncode:
        return []
    return ["setarch", "-R"]


def lift_stack_limit():
    _, highest = resource.getrlimit(resource.RLIMIT_STACK)
    resource.setrlimit(resource.RLIMIT_STACK, (highest, highest))


@pytest.mark.parametrize("randomised", [True, False])
@pytest.mark.parametrize("before", [None, lift_stack_limit])
def test_no_host_address_works_in_a_kernel(build, randomised, before):
    launcher, program = launcher_for(randomised), build(HOST_MEMORY)
    for place in "01234":
        result = run(*launcher, program, place, preexec_fn=before)
        assert (result.returncode, "error[unmapped-access]" in result.stderr) == (66, True), place


@pytest.mark.parametrize("randomised", [True, False])
def test_a_kernel_may_use_what_the_loader_keeps_on_the_first_stack(build, randomised):
    program = build(r"""
        #define _GNU_SOURCE
        #include <dlfcn.h>
        #include <errno.h>
        #include <stdio.h>
        #include <stdlib.h>
        #include <sys/auxv.h>
        void *iconv_open(const char *, const char *); // A private LLVM's header renames these.
        int iconv_close(void *);
        int main(void) {
        #pragma omp target
          {
            Dl_info own = {0};
            void *library = dlopen("libresolv.so.2", RTLD_NOW);
            dladdr((void *)getauxval(AT_ENTRY), &own);
            iconv_close(iconv_open("UTF-16", "ISO-8859-2"));
            printf("%s %s\n", (char *)getauxval(AT_PLATFORM), getenv("GREETING"));
            printf("%d %d\n", library != NULL, dlopen("libnowhere.so.9", RTLD_NOW) != NULL);
            printf("%s\n%s\n", own.dli_fname, (char *)getauxval(AT_EXECFN));
          }
        }
    """)
    result = run(*launcher_for(randomised), program, env=os.environ | {"GREETING": "hello"})
    lines = result.stdout.splitlines()
    assert (result.returncode, lines[:2]) == (0, ["x86_64 hello", "1 0"]), result.stderr
    assert [Path(each).name for each in lines[2:]] == ["tofrom-device"] * 2


def test_binary_from_plain_clang_runs_and_is_explained(build_with_plain_clang, run_tofrom):
    result = run_tofrom("run", build_with_plain_clang(WHERE_AM_I))
    assert (result.returncode, result.stdout) == (0, "1 devices, on host 0\n")
    assert result.stderr.startswith("tofrom: 1 kernel had no access checks; build with tofrom-cc")
    result = run_tofrom("run", build_with_plain_clang(HOST_MEMORY, "-g"), "0")
    assert result.returncode == 66
    assert "the host's global through p" in result.stderr
    assert "main.c:9" in result.stderr


def test_symbol_table_gives_a_global_its_extent(build_with_plain_clang, run_tofrom):
    source = Path(__file__).parents[1] / "programs/unified/close_inside_declare_target.c"
    result = run_tofrom("run", build_with_plain_clang(source.read_text()))
    assert (result.returncode, result.stdout) == (0, "8 3\n")


def test_static_and_library_globals_are_shared_whole(tmp_path, write_source):
    library = """
        #pragma omp requires unified_shared_memory
        #pragma omp begin declare target
        static int own[32];
        int exported[32];
        #pragma omp end declare target
        int fill(void) {
          int *p = own;
        #pragma omp target map(close, alloc: p[8:8])
          p[9] = 4;
          return own[9];
        }
    """
    main = r"""
        #include <stdio.h>
        #pragma omp requires unified_shared_memory
        int fill(void), *table(void);
        int main(void) {
          int *p = table();
        #pragma omp target map(close, alloc: p[16:8])
          p[17] = 5;
          printf("%d %d\n", fill(), p[17]);
        }
    """
    source = write_source(library + "    int *table(void) { return exported; }\n", "library.c")
    build_program(source, tmp_path / "libfill.so", ["-shared", "-fPIC"], check=True)
    build_program(write_source(main), tmp_path / "main", [str(tmp_path / "libfill.so")], check=True)
    result = run(tmp_path / "main")
    assert (result.stdout, result.stderr) == ("4 5\n", "")


def test_offload_variables_and_device_numbers(build):
    program = build(WHERE_AM_I)

    def outcome(*arguments, **variables):
        result = run(program, *arguments, env=os.environ | variables)
        return result.returncode, (result.stdout + result.stderr).strip()

    assert outcome(OMP_TARGET_OFFLOAD="mandatory") == (0, "1 devices, on host 0")
    assert outcome(OMP_TARGET_OFFLOAD="DISABLED") == (0, f"0 devices, on host 1\n{NO_KERNEL}")
    assert outcome(OMP_DEFAULT_DEVICE="1") == (0, f"1 devices, on host 1\n{NO_KERNEL}")
    assert outcome("1", TOFROM_OPTIONS="--devices=2") == (0, "2 devices, on host 0")
    status, message = outcome("5")
    assert (status, len(message.splitlines())) == (70, 1)
    assert "there is no device 5" in message
    assert "Copying data from device to host" in outcome(LIBOMPTARGET_INFO="32")[1]
    assert "Launching kernel" not in outcome(LIBOMPTARGET_INFO="32")[1]


def test_full_device_fails_an_allocation_and_stops_a_map(run_source):
    source = r"""
        #include <omp.h>
        #include <stdio.h>
        static char big[3 << 20];
        int main(void) {
          printf("%d\n", omp_target_alloc(sizeof big, 0) == NULL);
        #pragma omp target map(to: big)
          big[0]++;
        }
    """
    result = run_source(source, env={"TOFROM_DEVICE_MEMORY": "2M"})
    assert (result.returncode, result.stdout) == (66, "1\n")
    assert [each.message for each in result.errors] == [
        "device 0 is out of memory: big needs 3.15 MB"
    ]


def test_image_for_another_architecture_is_named(build):
    program = build(WHERE_AM_I)
    contents = bytearray(program.read_bytes())
    image = contents.index(b"\x7fELF\x02\x01", 1)
    contents[image + 18] = 224  # e_machine
    program.write_bytes(contents)
    result = run(program)
    assert (result.returncode, len(result.stderr.splitlines())) == (70, 1)
    assert "built for AMD GPUs" in result.stderr


def test_call_that_we_lack_stops_with_its_name_and_line(run_source):
    source = """
        void __tgt_activate_record_replay(void);
        int main(void) {
          __tgt_activate_record_replay();
        #pragma omp target
          ;
        }
    """
    result = run_source(source)
    assert result.returncode == 70
    assert "main.c:3: this call needs __tgt_activate_record_replay" in result.stderr


def test_program_without_offloading_just_runs(run_source):
    result = run_source("int main(void) { return 3; }")
    assert (result.returncode, result.stderr.strip()) == (3, NO_KERNEL)


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


@pytest.mark.parametrize("killed", [False, True])
def test_device_ends_with_the_program(build, killed):
    program = build(r"""
        #include <stdio.h>
        #include <unistd.h>
        int main(int argc, char **argv) {
          int device;
        #pragma omp target map(from: device)
          device = getpid();
          printf("%d\n", device), fflush(stdout);
        #pragma omp target
          while (argc > 1) sleep(1);
        }
    """)
    with subprocess.Popen([program, *["forever"] * killed], stdout=subprocess.PIPE) as process:
        device = int(process.stdout.readline())
        assert device != process.pid
        if killed:
            process.send_signal(signal.SIGKILL)
    for _ in range(600):
        if not is_running(device):
            break
        time.sleep(0.05)
    assert not is_running(device)
