"""A crash in tofrom or the loader is tofrom's failure, and one in the program is the program's."""

import re

import pytest

from tofrom.cli import doctor
from tofrom.native.layout import MODULE_VERSION
from tofrom.toolchain.build import build_program

CRASHES = r"""
    #include <dlfcn.h>
    #include <stdlib.h>
    #include <string.h>
    REQUIRES
    #pragma omp begin declare target
    void __tofrom_register_module(void *);
    #pragma omp end declare target
    int main(int argc, char **argv) {
      int how = argc > 1 ? argv[1][0] : 't', seen = 0;
      long nothing = 0, wild = 0xfafafafafafafafa;
    #pragma omp target map(seen)
      {
        if (how == 't') __tofrom_register_module((void *)nothing);
        if (how == 'l') seen = dlsym((void *)(nothing + 8), "name") != NULL;
        if (how == 'f') __tofrom_register_module(&(int[16]){-1});
        if (how == 's') seen = strcmp((char *)nothing, "text");
        if (how == 'w') seen = *(volatile int *)wild;
        if (how == 'a') seen = __atomic_load_n((int *)nothing, __ATOMIC_ACQUIRE);
        if (how == 'h') free((void *)(nothing + 64));
        seen += rand();
      }
      return seen;
    }
"""


@pytest.fixture(params=["", "#pragma omp requires unified_shared_memory"], ids=["apart", "unified"])
def crash(request, tmp_path, write_source, run_tofrom):
    source = write_source(CRASHES.replace("REQUIRES", request.param))
    build_program(source, tmp_path / "crashes", ["-w"], check=True)
    return lambda how, *options: run_tofrom("run", *options, tmp_path / "crashes", how)


def test_each_crash_is_laid_at_the_right_door(crash):
    for how, file in (("t", "libtofrom.so"), ("l", "ld-linux-x86-64.so.2")):
        result = crash(how)
        assert (result.returncode, "error[" in result.stderr) == (70, False), result.stderr
        words = rf"main.c:11: tofrom itself failed .*SIGSEGV in {file}\+0x"
        assert re.search(words, result.stderr), result.stderr
    result = crash("f")
    assert (result.returncode, result.stderr.count("\n")) == (70, 1), result.stderr
    for how, line in (("s", 16), ("w", 17), ("a", 18), ("h", 19)):
        result = crash(how, "--races")
        assert result.returncode == 66, result.stderr
        assert re.search(rf"error\[kernel-crash\].*\n.*main.c:{line}\b", result.stderr)


def test_a_kernel_that_ends_in_a_jump_to_the_c_library_is_still_to_blame(run_source):
    source = """
        #include <string.h>
        int main(int argc, char **argv) {
          long nothing = argc - 1;
        #pragma omp target
          memset((void *)nothing, 1, 99 * argc);
        }
    """
    result = run_source(source, cflags="-O2 --no-check")
    assert [each.kind for each in result.errors] == ["kernel-crash"], result.stderr


def test_a_failed_trial_is_tofroms_failure(monkeypatch, capfd):
    monkeypatch.setattr(doctor, "_TRIAL", CRASHES.replace("REQUIRES", ""))
    assert doctor.main("emulated") == 70
    assert re.search(r"failed +trial run +tofrom itself failed", capfd.readouterr().out)


@pytest.mark.parametrize("version", [MODULE_VERSION - 1, MODULE_VERSION + 1])
def test_an_object_from_another_release_is_refused_when_it_starts(run_source, version):
    result = run_source(f"""
        void __tofrom_register_module(void *);
        static int record[10] = {{{version}}};
        int main(void) {{ __tofrom_register_module(record); }}
    """)
    assert (result.returncode, "rebuild" in result.stderr) == (70, True)


def test_an_object_that_calls_a_lost_hook_is_refused_by_the_link(run_tofrom, write_source):
    source = write_source("void __tofrom_lost(void);\nint main(void) { __tofrom_lost(); }")
    result = run_tofrom("run", source)
    assert result.returncode == 2
    assert "__tofrom_lost was built by another release of tofrom; rebuild" in result.stderr
