"""What the model leaves out: pointer matching, lookups, and size."""

import pytest
from mapping_driver import Driver, construct_of
from mapping_terms import HOST, clause

from tofrom.mapping.enter import enter
from tofrom.mapping.table import DelegatingAllocator, Table

A = HOST + 64


def match(driver, address):
    entry = driver.table.match(address)
    return entry and entry.begin


def test_a_pointer_matches_from_its_base_to_the_last_byte():
    driver = Driver()
    driver.enter(clause(A + 16, 16, value=A))
    matches = [match(driver, A + offset) for offset in (-1, 0, 15, 16, 32, 33)]
    assert matches == [None, A + 16, A + 16, A + 16, None, None]


def test_a_base_above_its_section_matches():
    driver = Driver()
    driver.enter(clause(A - 16, 8, value=A))
    assert [match(driver, A), match(driver, A + 1)] == [A - 16, None]


def test_an_arrays_base_beats_the_end_of_its_neighbour():
    driver = Driver()
    driver.enter(clause(A - 16, 16), clause(A + 16, 16, value=A))
    assert match(driver, A) == A + 16


@pytest.mark.parametrize("unified", [False, True])
def test_the_end_of_an_array_matches_beside_its_start_unless_memory_is_unified(unified):
    driver = Driver(unified=unified)
    driver.enter(clause(A, 16, "close"))
    construct = construct_of([clause(A, 0), clause(A + 16, 0)])
    assert (driver.run(enter, construct).entries[1] is None) == unified


@pytest.mark.parametrize(("offset", "count"), [(0, 1), (16, 2), (24, 2)])
def test_an_empty_item_counts_only_inside_an_entry(offset, count):
    driver = Driver()
    driver.enter(clause(A + 16, 16, value=A))
    construct = construct_of([clause(A + offset, 0)])
    (entry,) = driver.run(enter, construct).entries
    assert entry.count == count
    driver.finish(construct)
    assert entry.count == 1


def test_a_lookup_maps_nothing():
    driver = Driver()
    assert driver.enter(clause(A, 16, "lookup")).created == []


@pytest.mark.parametrize("order", [1, -1])
def test_a_lookup_finds_what_its_own_construct_maps(order):
    construct = construct_of([clause(A, 16, "lookup"), clause(A, 16, "to")][::order])
    plan = Driver().run(enter, construct)
    assert plan.entries == plan.created * 2


def test_a_lookup_of_more_than_is_mapped_is_no_fault():
    driver = Driver()
    driver.enter(clause(A, 8))
    for directive in (driver.enter, driver.leave):
        assert directive(clause(A, 16, "lookup")).faults == ()
    assert driver.entries()[0].count == 1


def test_a_kernel_outlives_the_deletion_of_its_data():
    driver = Driver()
    construct = construct_of([clause(A, 16, "tofrom")])
    driver.run(enter, construct)
    driver.leave(clause(A, 16, "delete"))
    driver.enter(clause(A, 16, "to"))
    plan = driver.finish(construct)
    assert plan.to_host == plan.removed == []


def test_more_components_than_a_member_index_can_count():
    count = 70_000
    pointees = HOST + 16 * count
    table = Table(DelegatingAllocator(lambda entry: entry.begin + (1 << 32), lambda entry: None))
    clauses = [clause(HOST, 16 * count, "to")]
    for number in range(count):
        pointee = pointees + 8 * number
        clauses.append(clause(pointee, 1, pointer=HOST + 16 * number, value=pointee))
    plan = enter(table, construct_of(clauses))
    assert (len(plan.created), len(plan.attached)) == (count + 1, count)
    assert {copy.size for copy in plan.to_device} == {8}


def test_an_implicit_item_leaves_the_entry_that_it_entered():
    driver = Driver()
    driver.enter(clause(A + 16, 16))
    clauses = [clause(A, 8), clause(A, 32, "implicit")]
    driver.enter(*clauses)
    driver.leave(*clauses)
    assert [(entry.begin, entry.count) for entry in driver.entries()] == [(A + 16, 1)]
