"""Programs on a real GPU. benchmarks/gpu/bundle.py takes them to one that has no compilers."""

import pytest
from gpu_programs import programs

from tofrom.devices.cuda.cards import require_cards
from tofrom.errors import DeviceError

pytestmark = pytest.mark.gpu


@pytest.fixture(scope="module")
def cards():
    try:
        return require_cards()
    except DeviceError as error:
        pytest.skip(str(error))


@pytest.mark.parametrize(
    "program",
    [
        pytest.param(each, id=each.name, marks=[pytest.mark.fortran] * each.is_fortran)
        for each in programs()
    ],
)
def test_a_program_does_what_it_states(program, cards):
    flags = ["-fopenmp-version=52", *program.words("flags")]
    if reason := program.try_on(cards, program.source, flags=flags):
        pytest.skip(reason)


def test_the_self_test_passes(cards, run_tofrom):
    result = run_tofrom("doctor", "--device=cuda")
    assert result.returncode == 0, result.stdout + result.stderr
