import doctest
import subprocess
import sys
from pathlib import Path

import pytest

from tofrom import mapping
from tofrom.mapping import (
    AccessError,
    AttachConflict,
    Descriptor,
    MapExtension,
    NotPresent,
    Pointer,
    Program,
    ProgramError,
)

FORMS = ["attach", "pointer-and-object"]


def declared(**options):
    program = Program(**options)
    program.declare(
        x=7,
        a=[1, 2, 3, 4],
        b=[5, 6],
        p=Pointer("a"),
        null=Pointer(),
        s={"n": 4, "gap": 0, "p": Pointer("a")},
        d=Descriptor("a"),
        zone={"sweeps": 0, "flux": Descriptor("b")},
    )
    return program


def storage(program):
    return {entry.name: entry.storage for entry in program.entries}


def test_the_examples_in_the_docs():
    page = Path(__file__).parents[2] / "docs" / "python-api.md"
    result = doctest.testfile(str(page), module_relative=False)
    assert result.attempted > 0 and result.failed == 0


def test_the_runtime_does_not_pay_for_the_api():
    code = "import sys, tofrom.mapping.enter; print([m for m in sys.modules if 'scenario' in m])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_exports():
    assert [getattr(mapping, name).__name__ for name in mapping.__all__] == mapping.__all__
    assert not hasattr(mapping, "Table")


@pytest.mark.parametrize(
    ("map_type", "on_device", "afterwards"),
    [("to", 7, 7), ("from", None, 8), ("tofrom", 7, 8), ("alloc", None, 7)],
)
def test_map_types(map_type, on_device, afterwards):
    program = declared()
    with program.target(f"map({map_type}: x)"):
        assert program.device["x"] == on_device
        program.device["x"] = 8
    assert (program.host["x"], str(program)) == (afterwards, "nothing is mapped")


def test_counts_always_and_delete():
    program = declared()
    for _ in range(3):
        program.enter_data("map(a)")
    program.device["a"] = [0, 0, 0, 0]
    assert program.exit_data("map(a)").events == ("did not copy a: it stays present",)
    program.exit_data("map(always, from: a[:1])")
    program.update("from(present: a[3:])")
    assert program.host["a"] == [0, 2, 3, 0]
    assert program.exit_data("map(delete: a, b)").events == (
        "removed a",
        "skipped b: it is not present",
    )


def test_hold_outlasts_delete():
    program = declared()
    with program.data("map(ompx_hold, tofrom: x)"):
        program.exit_data("map(delete: x)")
        assert "0 + 1 held" in str(program)
    assert program.entries == []


def test_present_is_not_checked_at_the_end_of_a_region():
    program = declared()
    program.enter_data("map(x)")
    with program.data("map(present, alloc: x)"):
        program.exit_data("map(delete: x)")
    with pytest.raises(NotPresent, match="x is not present"):
        program.update("to(present: x)")


def test_partial_overlap():
    program = declared()
    program.enter_data("map(a[1:2])")
    with pytest.raises(MapExtension):
        program.enter_data("map(b, a)")
    with program.target("map(implicit, tofrom: a)"):
        assert program.device["a[1]"] == program.device["p[1]"] == 2
    assert str(program.exit_data("map(a)")).splitlines()[1:] == [
        "  warning: a overlaps a[1:2] only in part"
    ]
    assert list(storage(program)) == ["a[1:2]"]


def test_members_of_one_struct_share_an_entry():
    program = declared()
    program.enter_data("map(s.p, s.n)")
    assert list(storage(program)) == ["s.n to s.p"]
    assert program.device["s"] == {"n": 4, "gap": None, "p": Pointer("a")}


@pytest.mark.parametrize(("form", "names"), [(FORMS[0], []), (FORMS[1], ["p"])])
def test_only_the_older_form_maps_the_pointer(form, names):
    program = declared(attach_form=form)
    program.enter_data("map(p[1:2])")
    assert list(storage(program)) == ["p[1:2]", *names]
    assert [attachment.pointer for attachment in program.attachments] == names
    assert program.device["p[2]"] == 3


@pytest.mark.parametrize(("form", "target"), [(FORMS[0], "a"), (FORMS[1], "b")])
def test_only_the_older_form_follows_a_changed_pointer(form, target):
    program = declared(attach_form=form)
    program.enter_data("map(p, p[0:4], b)")
    program.host["p"] = Pointer("b")
    program.enter_data("map(p[0:2])")
    assert program.device["p"] == Pointer(target, on_device=True)


def test_attach_never():
    program = declared()
    program.enter_data("map(s) map(attach(never), to: s.p[0:4])")
    assert program.device["s.p"] == Pointer("a")


def test_a_cycle():
    program = Program()
    program.declare(m={"v": 1, "next": Pointer("n")}, n={"v": 2, "next": Pointer("m")})
    with program.target("map(m, m.next[0:1], m.next->next[0:1])"):
        program.device["m.next->next->next->v"] = 20
    assert program.host["n"] == {"v": 20, "next": Pointer("m")}


@pytest.mark.parametrize("form", FORMS)
def test_a_deallocated_component_stays_deallocated(form):
    program = declared(attach_form=form)
    with program.data("map(zone)"):
        with program.target("map(zone%flux)"):
            program.device["zone%flux[1]"] = program.device["zone%sweeps"] = 9
        assert program.attachments == [("zone%flux", "zone%flux", "its pointee is unmapped")]
        program.host["zone%flux"] = Descriptor()
    assert program.host["zone"] == {"sweeps": 9, "flux": Descriptor()}
    assert program.host["b"] == [5, 9]


@pytest.mark.parametrize("form", FORMS)
def test_a_descriptor_of_nothing(form):
    program = declared(attach_form=form)
    program.host["d"] = Descriptor()
    with program.target("map(d)"):
        assert program.device["d"] == Descriptor()
    assert program.entries == []


def test_a_kernel_can_leak_a_device_address_through_a_pointer_that_is_not_attached():
    program = declared()
    with program.target("map(p, b)"):
        program.device["p"] = Pointer("b", on_device=True)
    with pytest.raises(AccessError, match="through a device address"):
        program.host["p[0]"]


def test_a_pointer_dangles_once_its_pointee_is_unmapped():
    program = declared()
    program.enter_data("map(p, p[0:4])")
    program.exit_data("map(a)")
    with pytest.raises(AccessError, match=r"p\[0\] lies outside mapped storage"):
        program.device["p[0]"]


@pytest.mark.parametrize(("unified", "on_host"), [(False, 0), (True, 5)])
def test_a_declare_target_global_is_always_present(unified, on_host):
    program = Program(unified=unified)
    program.declare_target(g=[1, 0])
    with program.target("map(close, tofrom: g[1:1])"):
        program.device["g[1]"] = 5
    program.exit_data("map(delete: g)")
    assert (program.host["g[1]"], program.device["g"]) == (on_host, [1, 5])
    assert program.entries[0].references is None


def test_a_new_pointer_to_separate_storage_becomes_separate():
    program = declared(unified=True)
    with program.data("map(close, tofrom: a)"), program.data("map(alloc: s, s.p[0:4])"):
        assert storage(program) == {"a": "separate", "s": "separate"}
        program.device["s.p[1]"] = program.device["s.n"]
        assert program.host["s.p"] == Pointer("a")
    assert program.host["a"] == [1, 4, 3, 4]


@pytest.mark.parametrize(("policy", "written"), [("skip", "host"), ("during-kernels", "device")])
def test_surviving_a_conflict(policy, written):
    program = declared(unified=True, on_conflict=policy)
    program.enter_data("map(p) map(close, to: a)")
    step = program.enter_data("map(attach(always), alloc: p[0:4])")
    program.device["p[0]"] = 10
    assert [type(warning) for warning in step.warnings] == [AttachConflict]
    assert getattr(program, written)["a[0]"] == 10 and program.host["p"] == Pointer("a")


@pytest.mark.parametrize(
    ("call", "clauses", "message"),
    [
        ("enter_data", "", "needs a clause"),
        ("enter_data", ["a"], "clauses are text"),
        ("enter_data", "a", "expected a clause"),
        ("enter_data", "map(to: a", "expected a clause"),
        ("enter_data", "to(a)", "takes map clauses"),
        ("enter_data", "map(from: a)", "takes one of to, tofrom, alloc, not from"),
        ("enter_data", "map(to, alloc: a)", "takes one of"),
        ("enter_data", "map(near, to: a)", "'near' is no map type or modifier"),
        ("enter_data", "map(ompx_hold, to: a)", "belongs on target"),
        ("enter_data", "map(to: a, y)", "no declared name; declared: x, a"),
        ("enter_data", "map(to: a[0:n])", "cannot read"),
        ("enter_data", "map(to: p[1:])", "needs a length"),
        ("enter_data", "map(to: x[0:1])", "neither an array nor a pointer"),
        ("enter_data", "map(to: s->n)", "not a pointer"),
        ("enter_data", "map(to: s.m)", "no member m"),
        ("enter_data", "map(to: a[0:2][0])", "must come last"),
        ("exit_data", "map(to: a)", "takes one of from"),
        ("update", "map(to: a)", r"takes to\(...\)"),
    ],
)
def test_clauses_that_make_no_sense(call, clauses, message):
    program = declared()
    with pytest.raises(ProgramError, match=message):
        getattr(program, call)(clauses)
    assert program.entries == program.steps == []


@pytest.mark.parametrize(
    ("item", "message"),
    [
        ("a[2:3]", "only the elements 0 to 3"),
        ("d[4]", "only the elements 0 to 3"),
        ("p[2:3]", "outside its variable"),
        ("null[0:1]", "null is null"),
    ],
)
def test_sections_of_storage_that_does_not_exist(item, message):
    with pytest.raises(AccessError, match=message):
        declared().enter_data(f"map({item})")


@pytest.mark.parametrize("value", ["text", [], {}, [1, Pointer()], {"a b": 1}, Pointer("absent")])
def test_a_bad_declaration_declares_nothing(value):
    program = Program()
    with pytest.raises(ProgramError):
        program.declare(good=1, bad=value)
    program.declare(good=2)
    with pytest.raises(ProgramError, match="already declared"):
        program.declare(good=3)
    assert program.host["good"] == 2


def test_a_failed_assignment_writes_nothing():
    program = declared()
    program.enter_data("map(a[0:2])")
    with pytest.raises(AccessError, match="a is not mapped"):
        program.device["a"] = [0, 0, 0, 0]
    with pytest.raises(ProgramError, match="shape"):
        program.device["a[0:2]"] = [0]
    assert program.device["a[0:2]"] == [1, 2]


@pytest.mark.parametrize("option", ["on_conflict", "attach_form"])
def test_unknown_options(option):
    with pytest.raises(ProgramError, match=f"{option} is one of"):
        Program(**{option: "other"})
