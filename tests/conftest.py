"""Fixtures that run `tofrom` as a real process, and the rules for skipping."""

import functools
import os
import re
import shlex
import subprocess
import sys
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import build_once
import pytest
import warm_start
from hypothesis import settings

import tofrom
import tofrom.api
from tofrom.toolchain.llvm import find_llvm, has_fortran

pytest.register_assert_rewrite("edits")

# Every run tries the same inputs, however busy the machine is.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

HANG_LIMIT_SECONDS = 300

_ANNOTATION = re.compile(r"(?://|!) (expect|says|stdout|exit|flags|options|env): (.*)$")
_INHERITED = re.compile(
    r"TOFROM_(OPTIONS|COLLECT)|(LIB)?OMP(TARGET)?_.*|OMPI_COMM_WORLD_RANK|PMIX?_RANK|SLURM_PROCID"
)
_COLD = ("test_run.py", "test_examples.py", "test_installation.py", "test_report_command.py")
_has_fortran = functools.cache(has_fortran)


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--update-golden", action="store_true", help="rewrite the golden reports")
    parser.addoption(
        "--require-tools", action="store_true", help="fail a test that skips, unless it needs a GPU"
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item):
    report = yield
    must_run = item.config.getoption("require_tools") and not item.get_closest_marker("gpu")
    if report.skipped and must_run:
        report.outcome = "failed"
        report.longrepr = f"--require-tools allows no skip. {report.longrepr[2]}"
    return report


def pytest_runtest_setup(item: pytest.Item) -> None:
    if item.get_closest_marker("fortran"):
        _require_fortran()


def _require_fortran() -> None:
    if not _has_fortran():
        pytest.skip("there is no usable Flang; install Debian's flang-22 and libomp-22-dev")


@pytest.fixture(scope="session", autouse=True)
def _plain_environment(tmp_path_factory, worker_id) -> Iterator[None]:
    """The developer's own OpenMP and tofrom settings must not reach the tests."""
    with pytest.MonkeyPatch.context() as patch:
        for name in filter(_INHERITED.fullmatch, list(os.environ)):
            patch.delenv(name)
        base = tmp_path_factory.getbasetemp()
        builds = (base if worker_id == "master" else base.parent) / "builds"
        builds.mkdir(exist_ok=True)
        patch.setenv(build_once.FOLDER_VARIABLE, str(builds))
        yield


@pytest.fixture(autouse=True)
def _warm_start(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> None:
    """`tofrom.run` and `run_tofrom` start warm, except in the tests of the commands themselves."""
    if request.path.name not in _COLD:
        monkeypatch.setattr(tofrom.api, "_run_command", functools.partial(warm_start.run, "tofrom"))


@pytest.fixture
def run_tofrom(tmp_path: Path) -> Callable[..., subprocess.CompletedProcess[str]]:
    """`run_tofrom("report", "a.json")` runs that command in `tmp_path`."""

    def run(
        *arguments: str | Path, env: Mapping[str, str] | None = None, input: str = ""
    ) -> subprocess.CompletedProcess[str]:
        return tofrom.api._run_command(
            arguments, input=input, env=env, cwd=tmp_path, timeout=HANG_LIMIT_SECONDS
        )

    return run


@pytest.fixture(scope="session")
def shell():
    """`shell(*words, cwd=..., env=..., status=0)` asserts the exit status."""

    def run(*command, cwd, env=None, status=0):
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        keywords = {"cwd": cwd, "env": os.environ | {"PATH": path} | (env or {}), "timeout": 300}
        if command[0] in warm_start.SCRIPTS:
            result = warm_start.run(command[0], command[1:], **keywords)
        else:
            result = subprocess.run(
                command, stdin=subprocess.DEVNULL, capture_output=True, text=True, **keywords
            )
        assert result.returncode == status, result.stdout + result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def require_library():
    """`require_library("-lblas", "libblas-dev", header="cblas.h")` skips unless both are there.

    The chosen Clang is asked, since a private one does not search the system's folders.
    """

    @functools.cache
    def builds(flag, header):
        text = f"#include <{header}>\nint main(void) {{}}\n"
        command = [find_llvm().clang, "-x", "c", "-", "-x", "none", flag, "-o", os.devnull]
        return subprocess.run(command, input=text, capture_output=True, text=True).returncode == 0

    def require(flag, package, header="stddef.h"):
        if not builds(flag, header):
            wanted = flag if header == "stddef.h" else f"<{header}> and {flag}"
            pytest.skip(
                f"Clang cannot build with {wanted}; install Debian's clang-22 and {package}"
            )

    return require


@pytest.fixture(scope="session")
def plain_offloading(require_library):
    """Skips unless Clang can link an offloading program by itself, which takes LLVM's runtime."""
    require_library(
        f"{os.path.dirname(find_llvm().openmp_library)}/libomptarget.so", "liboffload-22-dev"
    )


@pytest.fixture(scope="session")
def recorder(tmp_path_factory) -> Path:
    """The OMPT tool of tools/recorder.c."""
    library = tmp_path_factory.mktemp("tool") / "recorder.so"
    source = Path(__file__).parent / "tools" / "recorder.c"
    subprocess.run([find_llvm().clang, "-shared", "-fPIC", source, "-o", library], check=True)
    return library


@pytest.fixture
def write_source(tmp_path: Path) -> Callable[..., Path]:
    """`write_source(text, "main.f90")` saves indented text, less its blank first line."""

    def write(text: str, name: str = "main.c") -> Path:
        path = tmp_path / name
        path.write_text(textwrap.dedent(text).removeprefix("\n"), encoding="utf-8")
        return path

    return write


@pytest.fixture
def run_source(tmp_path: Path, write_source: Callable[..., Path]) -> Callable[..., tofrom.Result]:
    """`run_source(path or text, name="main.c", cflags=..., options=..., env=...)`.

    The keywords are those of `tofrom.run`. A Fortran source skips the test where Flang is absent.
    """

    def run(source: str | Path, name: str = "main.c", **keywords) -> tofrom.Result:
        path = write_source(source, name) if isinstance(source, str) else source.resolve()
        if path.suffix.lower().startswith(".f"):
            _require_fortran()
        return tofrom.run(path, **{"cwd": tmp_path, "timeout": HANG_LIMIT_SECONDS, **keywords})

    return run


@pytest.fixture
def apply_fix() -> Callable[..., None]:
    """`apply_fix(fix, path)` edits the file as a reader of a report would."""

    def apply(fix, path: Path) -> None:
        lines = path.read_text().splitlines(keepends=True)
        text = "".join(lines)
        for each in sorted(fix.replacements, key=lambda each: (each.line, each.column))[::-1]:
            begin = len("".join(lines[: each.line - 1])) + each.column - 1
            end = len("".join(lines[: each.end_line - 1])) + each.end_column - 1
            text = text[:begin] + each.text + text[end:]
        path.write_text(text)

    return apply


@pytest.fixture
def check_case(
    run_source: Callable[..., tofrom.Result], write_source: Callable[..., Path]
) -> Callable[..., tofrom.Result]:
    """`check_case(path or text, name="main.c", cflags=[...], options=[...])`.

    Runs a program and asserts what its comments (`//` or `!`) say:

        expect: KIND   a finding of this kind points at this line, and the exit status is 66
        says: TEXT     some finding's message, history or help has this text
        stdout: TEXT   the next line of standard output
        exit: N        the exit status, where it is not the default
        flags: ...     compiler flags      options: ...  tofrom options      env: NAME=VALUE ...

    There must be no other error or warning.
    """

    def check(
        source: str | Path,
        name: str = "main.c",
        *,
        cflags: Sequence[str] = (),
        options: Sequence[str] = (),
    ) -> tofrom.Result:
        path = write_source(source, name) if isinstance(source, str) else source
        case = _Case(path)
        result = run_source(
            path,
            cflags=["-fopenmp-version=52", *case.words("flags"), *cflags],
            options=[*case.words("options"), *options],
            env=dict(word.split("=", 1) for word in case.words("env")),
        )
        case.verify(result)
        return result

    return check


class _Case:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._notes = [
            (match[1], match[2], number)
            for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1)
            if (match := _ANNOTATION.search(line))
        ]

    def values(self, key: str) -> list[str]:
        return [value for name, value, _ in self._notes if name == key]

    def words(self, key: str) -> list[str]:
        return shlex.split(" ".join(self.values(key)))

    def verify(self, result: tofrom.Result) -> None:
        alarms = result.errors + result.warnings
        expected = {
            (kind, self._path.name, number)
            for name, value, number in self._notes
            for kind in value.split()
            if name == "expect"
        }
        # Notes on waste count only where the program expects one.
        kinds = {kind for kind, _, _ in expected}
        found = {
            (finding.kind, Path(finding.location.file).name, finding.location.line)
            for finding in result.findings
            if finding in alarms or finding.kind in kinds
        }
        assert found == expected, result.stderr
        said = [text for each in alarms for text in (each.message, *each.history, each.help)]
        for text in self.values("says"):
            assert any(text in each for each in said), result.stderr
        status = int(next(iter(self.values("exit")), 66 if expected else 0))
        assert result.returncode == status, result.stderr
        if self.values("stdout"):
            assert result.stdout.splitlines() == self.values("stdout"), result.stderr
