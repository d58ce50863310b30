import pytest

from tofrom.debuginfo.variables import find_shape, names_declared_at

pytestmark = pytest.mark.fortran


@pytest.fixture(params=["-g -O0", "-g -O1"])
def program(build, request):
    return build(request.param, "ocean.f90", "arrays.f90")


ELEMENTS = [
    ("a(5:10)", 16, (), "a(5)"),
    ("a", -4, (), "a(0)"),
    ("b", 28, (), "b(2,3)"),
    ("words", 5, (), "words(2)"),
    ("levels", 0, (), "levels(-2)"),
    ("depth", 32, [(0, 3), (1, 2)], "depth(1,2)"),
    ("depth", 32, (), "the 5th element of depth"),
    ("m", 40, (), "m%area"),
    ("m", 100, (), "m%next"),
    ("m%fixed", 56 + 16, (), "m%fixed(0,2)"),
    ("m%area", 16, [(1, 4)], "m%area(3)"),
    ("m%next%n", 0, (), "m%next%n"),
    ("zones", 136, [(1, 2)], "zones(2)%n"),
    ("zones", 136, (), "n in the 2nd element of zones"),
    ("zones(2_8)%area", 8, [(1, 4)], "zones(2)%area(2)"),
    ("zones(2_8)%fixed", 136 + 60, (), "zones(2)%fixed(1,1)"),
]
SECTIONS = [
    ("a(5:10)", 16, 24, (), "a(5:10)"),
    ("a", 0, 40, (), "a"),
    ("b", 12, 24, (), "b(1:3,2:3)"),
    ("b", 16, 8, (), "b(2:3,2)"),
    ("depth", 0, 48, [(1, 3), (1, 2)], "depth"),
    ("depth", 0, 96, (), "the 1st to 12th elements of depth"),
]


def test_elements(program):
    found = [program.shape(0, text).element(at, bounds) for text, at, bounds, _ in ELEMENTS]
    assert found == [name for *_, name in ELEMENTS]


def test_sections(program):
    found = [program.shape(0, text).section(*arguments) for text, *arguments, _ in SECTIONS]
    assert found == [name for *_, name in SECTIONS]


def test_an_assumed_shape_dummy_starts_at_one_whatever_its_descriptor_says(program):
    shape = program.shape(1, "x")
    assert [shape.element(8), shape.element(8, [(5, 4)])] == ["x(3)", "x(3)"]


def test_a_lower_bound_from_an_argument_is_not_guessed(program):
    assert program.shape(1, "e").element(4) == "the 2nd element of e"


def test_an_internal_procedure_sees_the_main_program(program):
    assert program.shape(2, "a").element(4) == "a(2)"


def test_globals_without_an_address(program):
    assert find_shape(program.binary, 0, "b", 0).element(4) == "b(2,1)"


def test_names_declared_on_a_line(program):
    line = program.line("integer :: a(10)")
    assert names_declared_at(program.binary, program.marks[0], line) == ["a", "b"]
