"""Each entry of the registry of faults is true of the code, of a test and of the manual."""

from pathlib import Path

import pytest
from fault_words import faults_in, program_of

import tofrom
from tofrom.report.compiler_faults import registry

MANUAL = Path(__file__).parents[2] / "docs" / "compiler-faults.md"
BUILT = Path(__file__).with_name("named")
BY_BUILD = [key for key in registry() if program_of(key).parent == BUILT]


@pytest.mark.parametrize("key", registry())
def test_an_entry_names_its_code_and_its_test(key):
    fault = registry()[key]
    code = Path(tofrom.__file__).parent / f"{fault.code.replace('.', '/')}.py"
    text = code.read_text(encoding="utf-8")
    assert f'"{key}"' in text or (fault.message and "fault.message" in text)
    name = fault.test.partition("::")[2]
    assert name in program_of(key).read_text(encoding="utf-8")


@pytest.mark.fortran
@pytest.mark.parametrize("key", BY_BUILD)
def test_a_build_names_the_fault_at_its_line(key, shell, tmp_path):
    path, treatment = program_of(key), registry()[key].treatment
    command = ["tofrom-cc", "-fopenmp-version=60"] if path.suffix == ".c" else ["tofrom-fortran"]
    lines = path.read_text(encoding="utf-8").splitlines()
    command += lines[0].partition("flags: ")[2].split()
    run = shell(*command, "-c", path, cwd=tmp_path, status=70 * (treatment == "error"))
    line = next(number for number, text in enumerate(lines, 1) if text.endswith(" here"))
    (title,) = (each for each in run.stderr.splitlines() if "[compiler-fault]" in each)
    assert title.startswith(treatment)
    assert key in faults_in([title.partition(": ")[2]])
    assert f"{path.name}:{line}\n" in run.stderr
    assert "Stack dump" not in run.stderr


def test_the_manual_has_the_registry_s_tables(request):
    """`make golden` rewrites them."""
    pieces = MANUAL.read_text(encoding="utf-8").split("<!-- ")
    for at, piece in enumerate(pieces):
        if piece.startswith("registry: "):
            head, _, rest = piece.partition("\n")
            treatments = head.removesuffix(" -->").split()[1:]
            pieces[at] = "\n\n".join([f"{head}\n{table_of(treatments)}", *rest.split("\n\n")[1:]])
    if request.config.getoption("update_golden"):
        MANUAL.write_text("<!-- ".join(pieces), encoding="utf-8")
    manual = MANUAL.read_text(encoding="utf-8")
    assert manual == "<!-- ".join(pieces)
    assert all(row_of(fault) in manual for fault in registry().values())


def table_of(treatments):
    rows = [row_of(each) for each in registry().values() if each.treatment in treatments]
    return "\n".join(["| Fault | Workaround without tofrom |", "|---|---|", *rows])


def row_of(fault):
    exception = f". Not repaired if {fault.unless}" * bool(fault.unless)
    workaround = fault.workaround.format(fault.example if "`{0}" in fault.workaround else "it")
    words = f"{fault.compiler} {fault.does.format(fault.example)}{exception}"
    return f"| {words} | {workaround[0].upper()}{workaround[1:]} |"
