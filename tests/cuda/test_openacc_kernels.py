"""OpenACC programs, built for an NVIDIA GPU and run on the simulator."""

from pathlib import Path

import pytest
from gpu_programs import Program, build_fake_driver, simulated
from repeats import sampled

RIGHT = sorted((Path(__file__).parents[1] / "openacc" / "right").iterdir())


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    folder = tmp_path_factory.mktemp("driver")
    build_fake_driver(folder)
    return folder


@pytest.mark.parametrize("path", sampled(RIGHT, one_in=len(RIGHT)), ids=lambda path: path.name)
def test_a_right_program_gives_its_results(path, driver, run_source):
    program = Program(path)
    result = run_source(
        path,
        cflags=["-fopenacc", *program.words("flags")],
        options=["--device=cuda"],
        env=simulated(driver),
    )
    program.assert_as_stated(result)
