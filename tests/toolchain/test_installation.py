"""Finding LLVM, `tofrom setup` and `tofrom doctor`."""

import pytest

from tofrom.errors import UsageError
from tofrom.toolchain.llvm import find_llvm


@pytest.mark.parametrize(
    ("banner", "reason"),
    [
        ("clang version 14.0.6\nTarget: x86_64-pc-linux-gnu", "holds release 14.0.6"),
        ("clang version 22.1.0\nTarget: aarch64-linux-gnu", "not x86-64 Linux"),
        ("clang version 22.1.0\nTarget: x86_64-pc-linux-gnu", "has no clang-linker-wrapper"),
        ("gcc 12", "does not print Clang's version"),
    ],
)
def test_an_unusable_llvm_is_refused_with_the_reason(tmp_path, monkeypatch, banner, reason):
    clang = tmp_path / "bin" / "clang"
    clang.parent.mkdir()
    clang.write_text(f"#!/bin/sh\necho '{banner}'\n")
    clang.chmod(0o755)
    monkeypatch.setenv("TOFROM_LLVM", str(tmp_path))
    with pytest.raises(UsageError, match=reason):
        find_llvm()


def test_setup_installs_nothing_where_there_is_an_llvm(run_tofrom):
    result = run_tofrom("setup")
    assert result.returncode == 0
    assert "nothing to install" in result.stdout


def test_a_failed_download_leaves_the_old_installation(run_tofrom, tmp_path):
    old = tmp_path / "tofrom" / "llvm-22"
    old.mkdir(parents=True)
    (old / "kept").touch()
    empty_channel = tmp_path / "channel"
    empty_channel.mkdir()
    environment = {"XDG_DATA_HOME": str(tmp_path), "TOFROM_CHANNEL": empty_channel.as_uri()}
    result = run_tofrom("setup", "--force", env=environment)
    assert result.returncode == 2
    assert result.stderr.splitlines()[-1].startswith("tofrom: cannot install LLVM from file:")
    assert sorted(path.name for path in old.parent.rglob("*")) == [
        "kept",
        "llvm-22",
        "llvm-22.lock",
    ]


def test_doctor_runs_a_kernel_with_nothing_on_the_path(run_tofrom, tmp_path):
    result = run_tofrom("doctor", env={"PATH": str(tmp_path), "TOFROM_LLVM": find_llvm().prefix})
    assert result.returncode == 0, result.stdout + result.stderr
    assert "a checked kernel ran" in result.stdout


def test_doctor_says_what_is_missing(run_tofrom, tmp_path):
    result = run_tofrom("doctor", env={"TOFROM_LLVM": str(tmp_path)})
    assert result.returncode == 2
    assert "missing C, C++      found no usable Clang" in result.stdout
