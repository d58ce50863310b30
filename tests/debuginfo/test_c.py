import pytest

from tofrom.debuginfo.variables import find_shape, names_declared_at


@pytest.fixture(params=["-g -O0", "-g -O2 -ffunction-sections", "-gdwarf-4 -O1"])
def program(build, request):
    return build(request.param, "elsewhere.c", "shapes.c")


ELEMENTS = [
    ("y[0:n]", 24, "y[3]"),
    ("y[:n]", -8, "y[-1]"),
    ("*y", 0, "y[0]"),
    ("y", 0, "y"),
    ("count", 2, "count"),
    ("count", 4, "memory beyond count"),
    ("grid", 21 * 8, "grid[2][5]"),
    ("grid[1:2][0:m]", 33 * 8, "grid[4][1]"),
    ("rows[i + 1][0:4]", 16, "rows[i + 1][2]"),
    ("s", 1, "s"),
    ("s", 8, "s.p"),
    ("s", 36, "s.corner.y"),
    ("s", 40, "s.whole"),
    ("s", 45, "s.high"),
    ("s.real", 40, "s.real"),
    ("s.p[0:4]", 8, "s.p[1]"),
    ("s.fixed[1:2]", 20, "s.fixed[1]"),
    ("s.fixed[1:2]", 32, "s.fixed[4]"),
    ("s.corner", 8, "s.p"),
    ("zones[0:n]", 56, "zones[3].flux"),
    ("zones[z].sweeps", 32, "zones[2].sweeps"),
    ("zones[z].flux[0:32]", 8, "zones[z].flux[2]"),
    ("q->item", 12, "q->item.y"),
    ("q->next->item", 0, "q->next->next"),
    ("(*q).item", 8, "q[0].item.x"),
    ("q->item", 24, "q[1].item.x"),
    ("calls", 4, "calls[1]"),
    ("elsewhere[0:6]", 4, "elsewhere[2]"),
]
SECTIONS = [
    ("y[0:n]", 0, 8000, "y[0:1000]"),
    ("y[0:n]", 24, 0, "y[3:0]"),
    ("y[0:n]", 4, 8, "8 bytes of y"),
    ("grid", 0, 256, "grid"),
    ("grid", 64, 128, "grid[1:2][0:8]"),
    ("grid", 72, 24, "grid[1][1:3]"),
    ("grid", 72, 64, "grid[1][1] to grid[2][0]"),
    ("s", 0, 48, "s"),
    ("s", 32, 8, "s.corner"),
    ("s", 8, 12, "s.p to s.fixed[0]"),
    ("s.fixed[1:2]", 20, 8, "s.fixed[1:2]"),
    ("zones[0:n]", 24, 8, "zones[1].flux"),
]


def test_elements(program):
    found = [program.shape(0, text).element(offset) for text, offset, _ in ELEMENTS]
    assert found == [name for *_, name in ELEMENTS]


def test_sections(program):
    found = [program.shape(0, text).section(offset, size) for text, offset, size, _ in SECTIONS]
    assert found == [name for *_, name in SECTIONS]


def test_variable_and_element_size(program):
    shapes = [program.shape(0, text) for text in ("s.p[0:4]", "grid[1][0:2]", "q->item")]
    found = [(shape.variable, shape.element_size) for shape in shapes]
    assert found == [("s.p", 8), ("grid", 8), ("q->item", 0)]


def test_the_innermost_variable_of_a_name_wins(program):
    assert [program.shape(mark, "y[0:2]").element_size for mark in (0, 1, 2)] == [8, 4, 1]


def test_the_declared_line_beats_scope(program):
    assert program.shape(1, "y[0:2]", program.line("double *y")).element_size == 8


def test_unknown_extents_are_not_guessed(program):
    shape = program.shape(3, "a[1:2][0:m]")
    assert shape.element(80) == "the 11th element of a"
    assert shape.element(-16) == "the 2nd element before a"
    assert shape.section(0, 24) == "the 1st to 3rd elements of a"


def test_without_an_address_only_globals_are_found(program):
    assert find_shape(program.binary, 0, "grid", 0).element(8) == "grid[0][1]"
    assert find_shape(program.binary, 0, "zones", 0) is None


@pytest.mark.parametrize(
    "text", ["", "unknown", "a", "s.absent", "count[0:2]", "s->p", "(y + 1)[0:2]", "y[0"]
)
def test_what_names_nothing_in_scope_has_no_shape(build, text):
    assert build("-g -O0", "elsewhere.c", "shapes.c").shape(0, text) is None


def test_names_declared_on_a_line(program):
    line = program.line("double *y")
    assert names_declared_at(program.binary, program.marks[0], line) == ["y", "rows"]
