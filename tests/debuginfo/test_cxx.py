import pytest


@pytest.fixture(params=["-g -O0", "-g -O2"])
def program(build, request):
    return build(request.param, "homed.cpp", "classes.cpp")


def test_members_of_library_classes(program):
    assert program.shape(1, "mass").element(0) == "mass"


def test_this_belongs_to_the_instantiation_at_the_address(program):
    shapes = [program.shape(size, "this->data[0:n]") for size in (4, 8)]
    assert [shape.element(8) for shape in shapes] == ["this->data[2]", "this->data[1]"]


def test_inherited_members(program):
    assert program.shape(4, "this->size").element(0) == "this->size"


def test_a_reference_stands_for_its_target(program):
    assert program.shape(0, "row").element(8) == "row[2]"


def test_a_class_described_in_another_unit(program):
    assert program.shape(0, "homed").element(4) == "homed.second"


def test_qualified_names(program):
    assert program.shape(0, "physics::table[0:4]").element(8) == "table[1]"


def test_a_captured_variable_is_found_by_its_line(program):
    assert program.shape(2, "row", program.line("float row[3]")).element(4) == "row[1]"
