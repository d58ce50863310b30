"""A fixed sample of random kernels. docs/evidence.md says how to try thousands."""

import pytest
from cuda.gpu_programs import build_fake_driver, simulated
from random_kernels.dialects import DIALECTS
from random_kernels.trial import NAMED, SAME, Trial, generate
from repeats import repeats_after

KERNELS = 12


@pytest.mark.parametrize("language", ["c", pytest.param("fortran", marks=pytest.mark.fortran)])
@pytest.mark.parametrize(
    "setting", repeats_after("emulated -O1", "emulated -O0", "emulated -O2", "simulator -O1")
)
def test_kernels_give_the_results_of_the_serial_program(language, setting, tmp_path):
    device, level = setting.split()
    if device == "simulator":
        build_fake_driver(tmp_path)
    gpu = simulated(tmp_path) if device == "simulator" else None
    kernels = list(generate(DIALECTS[language], setting, range(KERNELS)))
    verdicts = Trial(DIALECTS[language], tmp_path, level, gpu).judge(kernels)
    assert [each for each in verdicts if each.outcome not in (SAME, NAMED)] == []
    assert sum(each.outcome == SAME for each in verdicts) > KERNELS // 2
