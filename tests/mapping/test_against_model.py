"""Random directives, run by our rules, by our rules in another clause order, and by the model."""

import itertools
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from mapping_driver import DeviceFull, Driver
from mapping_model import Model, Refused, Translated
from mapping_programs import (
    END,
    NODE_SIZE,
    NODES,
    POINTER_SIZES,
    Request,
    heaps,
    policies,
    requests,
    slots,
    targets,
)
from mapping_terms import HOST, PointerByte, is_device_address, pointer_bytes

from tofrom.mapping.faults import AttachConflict, MappingFault

RARE_MODIFIERS = [""] * 8 + ["always", "always", "implicit", "implicit", "hold", "present"]
ATTACHING = ["", "", "older", "older", "forced"]
FORMS = st.sampled_from(ATTACHING)


class Comparison:
    """Each directive must have the same outcome three times, and leave the same state."""

    def start(self, heap, **options):
        self.model = Model(heap, **options)
        self.driver = Driver(heap, **options)
        self.shuffled = Driver(heap, **options)
        self.drivers = (self.driver, self.shuffled)
        self.device_addresses = {}
        self.shuffler = random.Random(0)
        self.serial = itertools.count()

    def directive(self, name, requests, **limits):
        """Returns the model's result and our plan, or None if all refuse."""
        clauses = [request.to_clause(self.model.host) for request in requests]
        reordered = self.shuffler.choice([clauses[::-1], clauses[1:] + clauses[:1]])
        for driver in self.drivers:
            driver.allocations_left = limits.get("allocations")
        try:
            expected = getattr(self.model, name)(clauses, **limits)
        except Refused as refusal:
            for driver, order in zip(self.drivers, (clauses, reordered), strict=True):
                self._fails_and_changes_nothing(driver, name, order, refusal.args[0])
            return None
        getattr(self.shuffled, name)(*reordered)
        return expected, getattr(self.driver, name)(*clauses)

    def enter(self, requests, allocations=None):
        if outcome := self.directive("enter", requests, allocations=allocations):
            impossible, plan = outcome
            assert {fault.chain[-1].begin for fault in plan.faults} == impossible
            for fault in plan.faults:
                check_chain(fault, plan.created)

    def _fails_and_changes_nothing(self, driver, name, clauses, faults):
        before = driver.snapshot()
        with pytest.raises((MappingFault, DeviceFull)) as failure:
            getattr(driver, name)(*clauses)
        assert failure.type.__name__ in faults
        assert driver.snapshot() == before
        if failure.type is AttachConflict:
            links = failure.value.chain
            check_chain(failure.value, [a.holder for a in links if not a.holder.live])

    def check_state(self):
        blocks = sorted(self.model.blocks, key=lambda block: min(block.addresses))
        for block, entry in zip(blocks, self.driver.entries(), strict=True):
            self._check_entry(block, entry)
        host = self.driver.read(HOST, END - HOST)
        assert not any(map(is_device_address, host)), "host code sees a device address"
        assert host == list(self.model.host.values()), "the host's data differs"
        for block, entry in zip(blocks, self.driver.entries(), strict=True):
            if block.separate:
                expected = [self._concrete(block.copy[a]) for a in sorted(block.addresses)]
                assert self.driver.read(entry.device, len(expected)) == expected
        in_use = sum(len(block.addresses) for block in blocks if block.separate)
        assert len(self.driver.memory) == len(host) + in_use, "device memory leaked"
        self._check_deferred()
        assert self.shuffled.snapshot() == self.driver.snapshot(), "clause order mattered"

    def _check_entry(self, block, entry):
        assert set(range(entry.begin, entry.end)) == block.addresses
        assert entry.separate == block.separate == (entry.device != entry.begin)
        assert self.device_addresses.setdefault(block, entry.device) == entry.device
        if not block.permanent:
            assert {"dynamic": entry.count, "hold": entry.hold_count} == block.references
        attached = entry.attachments_in(entry.begin, entry.end)
        assert [attachment.begin for attachment in attached] == sorted(block.attached)

    def _check_deferred(self):
        expected = {
            (edge.pointer, self._concrete(Translated(edge.pointee, edge.value, 0)).address)
            for block in self.model.blocks
            for edge in block.attached.values()
            if edge.only_in_kernels and edge.pointee in self.model.blocks
        }
        deferred = self.driver.table.deferred_attachments()
        assert sorted((a.begin, a.device_value) for a in deferred) == sorted(expected)

    def _concrete(self, byte):
        if not isinstance(byte, Translated):
            return byte
        offset = byte.value - min(byte.block.addresses)
        return PointerByte(self.device_addresses[byte.block] + offset, byte.number)


def check_chain(conflict, new):
    """It leads from an already shared pointer, through new entries, to a separate pointee."""
    first, last = conflict.chain[0], conflict.chain[-1]
    assert first.holder not in new and not first.holder.separate
    assert last.pointee not in new and last.pointee.separate
    for link, following in itertools.pairwise(conflict.chain):
        assert link.pointee is following.holder and following.holder in new


class Directives(Comparison, RuleBasedStateMachine):
    def __init__(self, unified):
        super().__init__()
        self.unified = unified

    @initialize(heap=heaps(), policy=policies, has_global=st.booleans())
    def start_program(self, heap, policy, has_global):
        self.start(heap, unified=self.unified, on_conflict=policy)
        for runtime in (self.model, *self.drivers) if has_global else ():
            runtime.declare(NODES[2], NODE_SIZE)

    @rule(
        requests=requests(["to", "to close", "", "close"], RARE_MODIFIERS, ATTACHING),
        allocations=st.sampled_from([None] * 8 + [0, 1, 2]),
    )
    def enter_data(self, requests, allocations):
        self.enter(requests, allocations)

    @rule(requests=requests(["from", "from", "", "delete", "from delete"], RARE_MODIFIERS))
    def exit_data(self, requests):
        if outcome := self.directive("leave", requests):
            ignored, plan = outcome
            assert len(plan.faults) == ignored

    @rule(requests=requests(["to", "from"], [""] * 5 + ["present"], max_size=2))
    def update(self, requests):
        self.directive("update", requests)

    @rule(slot=slots, value=targets, views=st.permutations([(0, 8), (16, 8)]), form=FORMS)
    def map_two_parts_through_one_pointer(self, slot, value, views, form):
        self.write(slot, pointer_bytes(value), on_device=False)
        pointer = Request(slot, False, (0, POINTER_SIZES[slot]), "")
        self.enter([pointer, *(Request(slot, True, view, f"to {form}") for view in views)])

    @precondition(lambda self: self.attached())
    @rule(data=st.data(), shift=st.sampled_from([8, -8, NODE_SIZE]), form=FORMS)
    def move_an_attached_pointer(self, data, shift, form):
        edge = data.draw(st.sampled_from(self.attached()))
        moved = min(max(edge.value + shift, HOST), END - 8)
        self.write(edge.pointer, pointer_bytes(moved), on_device=False)
        self.enter([Request(edge.pointer, True, (0, 8), form)])

    @precondition(lambda self: self.model.blocks)
    @rule(data=st.data(), words=st.sampled_from(["from", "always from", "from delete"]))
    def exit_a_whole_entry(self, data, words):
        addresses = data.draw(st.sampled_from([sorted(b.addresses) for b in self.model.blocks]))
        self.directive("leave", [Request(addresses[0], False, (0, len(addresses)), words)])

    @rule(words=st.sampled_from(["to", "from"]))
    def update_everything(self, words):
        self.directive("update", [Request(HOST, False, (0, END - HOST), words)])

    @rule(slot=slots, value=targets, on_device=st.booleans())
    def repoint(self, slot, value, on_device):
        self.write(slot, pointer_bytes(value), on_device)

    def write(self, begin, values, on_device):
        for address, value in enumerate(values, begin):
            if on_device:
                self.model.kernel_writes(address, value)
            else:
                self.model.host[address] = value
            for driver in self.drivers:
                if place := driver.device_address(address) if on_device else address:
                    driver.write(place, [value])

    def attached(self):
        return [edge for block in self.model.blocks for edge in block.attached.values()]

    @invariant()
    def agrees(self):
        self.check_state()
        # Both sides then write data and bounds, so that any copy, made or missed, shows.
        for on_device, node, offset in itertools.product((False, True), NODES, (8, 15, 24, 31)):
            self.write(node + offset, [next(self.serial)], on_device)


@pytest.mark.parametrize("unified", [False, True])
def test_random_directives(unified):
    run_state_machine_as_test(
        lambda: Directives(unified), settings=settings(max_examples=200, stateful_step_count=30)
    )


@settings(max_examples=600)
@given(
    heap=heaps(),
    policy=policies,
    roles=st.tuples(*[st.sampled_from(["was shared", "was separate", "", "close"])] * len(NODES)),
    links=st.tuples(*[st.sampled_from([None, "", "", "forced", "older"])] * len(POINTER_SIZES)),
)
def test_storage_for_a_whole_pointer_graph(heap, policy, roles, links):
    """One construct maps every node, so that long chains and cycles are common."""
    comparison = Comparison()
    comparison.start(heap, unified=True, on_conflict=policy)
    nodes = []
    for node, role in zip(NODES, roles, strict=True):
        words = "close" if role in ("was separate", "close") else ""
        nodes.append(Request(node, False, (0, NODE_SIZE), words))
        if role.startswith("was"):
            comparison.enter(nodes[-1:])
    pointees = [
        Request(slot, True, (0, 8), words)
        for slot, words in zip(POINTER_SIZES, links, strict=True)
        if words is not None
    ]
    comparison.enter(nodes + pointees)
    comparison.check_state()
    for node in nodes:
        comparison.directive("leave", [node._replace(words="from delete")])
        comparison.check_state()
