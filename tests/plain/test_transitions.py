"""What each step does to a byte's two states, and what a read then says."""

import pytest
from plain_device import Run

from tofrom.diagnose.owners import Owners
from tofrom.events.stream import Subscriber
from tofrom.mapping.items import ALWAYS, FROM, TO

VARIED = bytes(range(2, 34))


@pytest.fixture
def run(process):
    return Run(process)


def states(run, offset=0):
    return run.state("host", offset), run.state("device", offset)


def test_a_copy_in_makes_the_sides_agree(run):
    run.enter(TO)
    assert states(run) == ("SYNCED", "SYNCED")


def test_storage_that_nothing_fills_is_undefined(run):
    run.enter(0)
    assert states(run) == ("SYNCED", "BAD")
    finding = run.read("device", 0)
    assert finding.kind == "uninitialized-read"
    assert finding.history[0] == "main.c:1 mapped a with `alloc`, which does not copy it in"


@pytest.mark.parametrize(
    ("writer", "expected", "motion"),
    [("host", ("OWN", "BAD"), TO), ("device", ("BAD", "OWN"), FROM)],
)
def test_a_write_outdates_just_its_own_bytes_until_an_update(run, writer, expected, motion):
    run.enter(TO)
    run.write(writer, 8, b"\7" * 4)
    assert [states(run, at) for at in (7, 8, 11, 12)] == [
        ("SYNCED", "SYNCED"),
        expected,
        expected,
        ("SYNCED", "SYNCED"),
    ]
    run.update(motion)
    assert states(run, 8) == ("SYNCED", "SYNCED")


def test_writing_the_same_value_is_harmless(run):
    run.enter(TO)
    run.write("device", 0, b"\1" * 4)
    assert run.read("host", 0) is None
    assert states(run) == ("SYNCED", "SYNCED")


def test_a_map_of_present_storage_copies_nothing_and_is_named(run):
    run.enter(TO)
    run.write("host", 0, VARIED)
    run.enter(TO)
    finding = run.read("device", 0)
    assert finding.message == "the kernel reads a, but its newest value is on the host"
    assert "at main.c:2 copied nothing, because it was already present" in finding.history[1]
    run.enter(TO | ALWAYS)
    assert run.read("device", 0) is None


def test_a_result_left_on_the_device_outlives_the_mapping(run):
    run.enter(TO)
    run.write("device", 0, VARIED)
    run.exit(0)
    assert (run.state("host", 0), run.state("host", 32)) == ("BAD", "OWN")
    assert "main.c:2 unmapped it with `release`" in run.read("host", 0).history[0]


@pytest.mark.parametrize(
    ("written", "fetch", "is_lost"),
    [
        (bytes(32), Run.update, False),
        (bytes(32), Run.exit, False),
        (b"\xff" * 32, Run.update, False),
        (b"\0\0\0\0\0\0\xf0\xbf" * 4, Run.update, False),
        (b"\xff" * 32, Run.exit, True),
        (VARIED[::-1], Run.update, True),
    ],
)
def test_only_clearing_may_precede_the_fetch_of_a_result(run, written, fetch, is_lost):
    run.enter(TO)
    run.write("device", 0, VARIED)
    run.write("host", 0, written)
    assert run.read("device", 0).kind == "stale-read"
    fetch(run, FROM)
    assert (run.read("host", 0) is not None) == is_lost


def test_clearing_bytes_that_no_kernel_wrote_is_a_lost_write(run):
    run.enter(TO)
    run.write("device", 0, VARIED)
    run.write("host", 0, bytes(64))
    run.update(FROM)
    assert run.read("host", 31) is None
    assert run.read("host", 32).message.endswith("was overwritten by a copy back")


def test_a_constructs_events_nest_and_share_an_operation(run):
    heard = []

    class Listener(Subscriber):
        def construct_began(self, event):
            heard.append(("construct", event.operation.id))

        def plan_began(self, event):
            heard.append((event.phase.value, event.operation.id))

        def plan_ended(self, event):
            heard.append(("end of plan", event.operation.id))

        def construct_ended(self, event):
            heard.append(("end", event.operation.id))

    run.runtime.subscribers.append(Listener())
    run.enter(TO)
    run.exit(FROM)
    assert heard == [
        (what, number)
        for number, phase in ((1, "enter"), (2, "leave"))
        for what in ("construct", phase, "end of plan", "end")
    ]


def test_the_interpreters_own_variables_name_nothing(run):
    """Python may have debug information, and its frames are on the stack under every finding."""
    assert Owners(run.scene).everything() == []
