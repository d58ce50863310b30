"""Finding LLVM, `tofrom setup` and `tofrom doctor`."""

import http.server
import threading
from pathlib import Path

import pytest
import rattler

from tofrom.cli.main import main
from tofrom.errors import UsageError
from tofrom.toolchain import install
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


@pytest.fixture
def setup_from(monkeypatch, tmp_path, capfd):
    """`setup_from(channel)` gives the exit status of `tofrom setup`, and all that it printed."""

    def run(channel):
        monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
        monkeypatch.setenv("TOFROM_CHANNEL", channel)
        return main(["setup", "--force"]), "".join(capfd.readouterr())

    return run


@pytest.fixture(scope="module")
def refusing_mirror():
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(403)
            self.end_headers()

        do_HEAD = do_GET

        def log_message(self, *arguments):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(
    ("channel", "shown", "remedy"),
    [
        ("http://me:SECRET@{mirror}/forge", "http://***@{mirror}/forge", "check the network"),
        ("http://me:a@b SECRET@{mirror}/forge", "http://***@{mirror}/forge", "check the network"),
        ("http://SECRET@{mirror}/forge", "http://***@{mirror}/forge", "check the network"),
        ("http://{mirror}/t/SECRET/forge", "http://{mirror}/t/***/forge", "check the network"),
        ("http://{mirror}/forge?key=SECRET", "http://{mirror}/forge?***", "check the network"),
        ("http://me:SECRET/1@{mirror}/forge", "http://***@{mirror}/forge", "set TOFROM_CHANNEL"),
        # For a folder, rattler's own message has the token.
        ("file://{folder}/t/SECRET/forge", "file://{folder}/t/***/forge", "could not find"),
    ],
)
def test_a_channels_secrets_are_masked(
    setup_from, refusing_mirror, tmp_path, channel, shown, remedy
):
    places = {"mirror": refusing_mirror, "folder": tmp_path}
    status, printed = setup_from(channel.format(**places))
    assert (status, "SECRET" in printed) == (2, False), printed
    assert f"cannot install LLVM from {shown.format(**places)}: " in printed
    assert remedy in printed


def test_a_programming_error_is_not_blamed_on_the_network(setup_from, monkeypatch):
    def solve(channels, *arguments, **keywords):
        raise TypeError(f"cannot use {channels}, or http://me:SECRET%21@mirror/noarch, or SECRET!")

    monkeypatch.setattr(rattler, "solve", solve)
    status, printed = setup_from("http://me:SECRET!@mirror/forge")
    assert status == 70
    assert "internal error; please report it" in printed
    assert "TypeError: cannot use ['http://***@mirror/forge']" in printed
    assert "network" not in printed
    assert "SECRET" not in printed


def test_the_installation_keeps_no_record_of_the_password(setup_from, monkeypatch, tmp_path):
    def download(channel, staged, prefix, scratch):
        Path(staged, "conda-meta").mkdir(parents=True)
        Path(staged, "conda-meta", "clang.json").write_text(channel)
        Path(staged, "bin").mkdir()

    monkeypatch.setattr(install, "_download", download)
    setup_from("http://me:SECRET@mirror/forge")
    assert [path.name for path in (tmp_path / "tofrom" / "llvm-22").iterdir()] == ["bin"]


def test_doctor_runs_a_kernel_with_nothing_on_the_path(run_tofrom, tmp_path):
    result = run_tofrom("doctor", env={"PATH": str(tmp_path), "TOFROM_LLVM": find_llvm().prefix})
    assert result.returncode == 0, result.stdout + result.stderr
    assert "a checked kernel ran" in result.stdout


def test_doctor_says_what_is_missing(run_tofrom, tmp_path):
    result = run_tofrom("doctor", env={"TOFROM_LLVM": str(tmp_path)})
    assert result.returncode == 2
    assert "missing C, C++      found no usable Clang" in result.stdout
