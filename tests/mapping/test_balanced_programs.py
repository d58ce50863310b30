"""Programs that undo all they map. They need no model: a run with no device gives the answer."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)
from mapping_driver import Driver, construct_of
from mapping_programs import DATA, END, heaps, policies, requests
from mapping_terms import HOST, clause, is_device_address, pointer_value

from tofrom.mapping.enter import enter
from tofrom.mapping.faults import MappingFault

ATTACHING = ["", "older", "forced"]


def clauses_of(requests, memory, temporary):
    """In the older form, compilers map the pointer or descriptor too."""
    clauses = [request.to_clause(memory) for request in requests]
    words = "implied temporary" if temporary else "implied"
    older = [each for each in clauses if each.pointer and "older" in each.words]
    return clauses + [clause(each.pointer, each.pointer_size, words) for each in older]


class NestedRegions(RuleBasedStateMachine):
    """Every map is `tofrom`. Kernels use what is mapped, and the host what is not."""

    def __init__(self, unified):
        super().__init__()
        self.unified = unified
        self.regions = []
        self.serial = itertools.count()

    @initialize(heap=heaps(), policy=policies)
    def start(self, heap, policy):
        self.driver = Driver(heap, unified=self.unified, on_conflict=policy)
        self.expected = dict(enumerate(heap, HOST))

    @rule(
        requests=requests(["tofrom", "tofrom close"], ["", "", "hold", "implicit"], ATTACHING),
        temporary=st.booleans(),
        is_kernel=st.booleans(),
    )
    def open_region(self, requests, temporary, is_kernel):
        clauses = clauses_of(requests, self.expected, temporary)
        construct = construct_of(clauses)
        try:
            plan = self.driver.run(enter, construct)
        except MappingFault:
            return
        for attachment in plan.attached:
            self.follow(attachment)
        self.use_all_data()
        if is_kernel:
            self.driver.finish(construct)
        else:
            self.regions.append(clauses)

    @precondition(lambda self: self.regions)
    @rule()
    def close_region(self):
        self.driver.leave(*self.regions.pop())
        self.use_all_data()

    def follow(self, attachment):
        """Through an attached pointer, a kernel finds the pointee's device storage."""
        if attachment.pointee is None:
            return
        pointer = self.driver.read(self.driver.device_address(attachment.begin), 8)
        if attachment in attachment.holder.attachments_in(attachment.begin, attachment.end):
            first = attachment.pointee.begin
            reached = pointer_value(pointer) + first - attachment.value
            assert reached == self.driver.device_address(first)

    def use_all_data(self):
        assert not any(map(is_device_address, self.driver.read(HOST, END - HOST)))
        for address in DATA:
            place = self.driver.device_address(address) or address
            assert self.driver.memory[place] == self.expected[address], "a write was lost"
            self.driver.memory[place] = self.expected[address] = next(self.serial)

    def teardown(self):
        if hasattr(self, "driver"):
            while self.regions:
                self.close_region()
            assert self.driver.entries() == []
            assert len(self.driver.memory) == len(self.expected)
            assert self.driver.read(DATA[0], 8) == [self.expected[a] for a in DATA[:8]]


@pytest.mark.parametrize("unified", [False, True])
def test_nested_regions_lose_no_write_and_leave_nothing_mapped(unified):
    run_state_machine_as_test(
        lambda: NestedRegions(unified), settings=settings(max_examples=80, stateful_step_count=12)
    )


@settings(max_examples=150)
@given(
    heap=heaps(),
    unified=st.booleans(),
    temporary=st.booleans(),
    directives=st.lists(requests(["", "close", "hold"], ATTACHING), min_size=2, max_size=6),
    data=st.data(),
)
def test_exits_in_any_order_leave_nothing_mapped(heap, unified, temporary, directives, data):
    driver = Driver(heap, unified=unified)
    entered = []
    for directive in directives:
        clauses = clauses_of(directive, driver.memory, temporary)
        try:
            driver.enter(*clauses)
        except MappingFault:
            continue
        entered.append(clauses)
    for clauses in data.draw(st.permutations(entered)):
        driver.leave(*clauses)
    assert driver.entries() == []
    assert len(driver.memory) == len(heap)
