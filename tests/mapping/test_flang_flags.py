"""IMPLIED and TEMPORARY: storage that compilers map although the user did not name it."""

import pytest
from mapping_driver import Driver
from mapping_terms import HOST, clause, is_device_address, pointer_bytes, pointer_value

from tofrom.mapping.faults import MapExtension, NotPresent

STRUCT = HOST
DESCRIPTOR = HOST + 16
A = HOST + 128
B = HOST + 192


def array(data, words, descriptor_words="implied", descriptor=DESCRIPTOR, size=48):
    """What Flang sends for an allocatable, pointer or assumed-shape array."""
    return (
        clause(descriptor, size, descriptor_words),
        clause(
            data,
            32 * bool(data),
            f"{words} older",
            pointer=descriptor,
            pointer_size=size,
            value=data,
        ),
    )


def extents(driver):
    return [(entry.begin, entry.end - entry.begin) for entry in driver.entries()]


def device_pointer(driver, pointer=DESCRIPTOR):
    return pointer_value(driver.read(driver.device_address(pointer), 8))


@pytest.fixture
def driver():
    return Driver()


@pytest.fixture
def left_over(driver):
    """A routine entered an assumed-shape dummy, and returned."""
    driver.enter(*array(A, "to", "implied temporary"))
    return driver


@pytest.mark.parametrize("words", ["implied", "implied delete"])
def test_releasing_a_component_leaves_the_users_struct(driver, words):
    driver.enter(clause(STRUCT, 80, "to"))
    driver.leave(*array(A, "from", words))
    assert extents(driver) == [(STRUCT, 80)]


def test_a_components_reference_keeps_the_struct_until_it_is_released(driver):
    driver.enter(clause(STRUCT, 80, "to"))
    driver.enter(*array(A, "to"))
    driver.leave(clause(STRUCT, 80))
    assert extents(driver) == [(STRUCT, 80), (A, 32)]
    driver.leave(*array(A, "from"))
    assert extents(driver) == []


def test_an_implied_item_that_covers_the_entry_releases_the_users_reference(driver):
    driver.enter(clause(DESCRIPTOR, 48, "to"))
    driver.leave(clause(DESCRIPTOR, 48, "implied"))
    assert extents(driver) == []


def test_an_implied_item_that_covers_the_entry_can_delete_it(driver):
    for _ in range(3):
        driver.enter(*array(A, "to"))
    driver.leave(*array(A, "delete", "implied delete"))
    assert extents(driver) == []


def test_deleting_a_struct_drops_its_components_references(driver):
    driver.enter(clause(STRUCT, 80, "to"))
    driver.enter(*array(A, "to"))
    driver.leave(clause(STRUCT, 80, "delete"))
    assert extents(driver) == [(A, 32)]


def test_a_reused_descriptor_is_attached_anew(left_over):
    for data in (B, A):
        left_over.enter(*array(data, "to", "implied temporary"))
        assert device_pointer(left_over) == left_over.device_address(data)


def test_a_descriptor_is_attached_anew_when_its_array_was_mapped_again(left_over):
    left_over.leave(clause(A, 32))
    left_over.enter(clause(A, 32, "to"))
    left_over.enter(*array(A, "to", "implied temporary"))
    assert device_pointer(left_over) == left_over.device_address(A)


@pytest.mark.parametrize(("begin", "size"), [(DESCRIPTOR + 8, 4), (STRUCT, 32), (STRUCT, 100)])
def test_a_variable_in_a_dead_descriptors_place_evicts_it(left_over, begin, size):
    left_over.enter(clause(begin, size, "to"))
    assert extents(left_over) == [(begin, size), (A, 32)]
    assert left_over.read(left_over.device_address(begin), size) == left_over.read(begin, size)


def test_a_larger_descriptor_evicts_it(left_over):
    left_over.enter(*array(B, "to", "implied temporary", size=72))
    assert extents(left_over) == [(DESCRIPTOR, 72), (A, 32), (B, 32)]


def test_eviction_does_not_depend_on_clause_order(left_over):
    left_over.enter(clause(DESCRIPTOR, 8, "implied"), clause(DESCRIPTOR + 16, 8, "to"))
    assert extents(left_over) == [(DESCRIPTOR, 8), (DESCRIPTOR + 16, 8), (A, 32)]


def test_a_failed_construct_evicts_nothing(left_over):
    before = left_over.snapshot()
    with pytest.raises(NotPresent):
        left_over.enter(clause(DESCRIPTOR, 4, "to"), clause(B, 4, "present"))
    assert left_over.snapshot() == before


@pytest.mark.parametrize("directive", ["leave", "update"])
def test_a_dead_descriptor_is_never_copied_over_a_variable(left_over, directive):
    plan = getattr(left_over, directive)(clause(DESCRIPTOR + 8, 8, "always tofrom"))
    assert plan.to_host == plan.to_device == plan.removed == []


@pytest.mark.parametrize("directive", ["enter", "leave", "update"])
def test_a_dead_descriptor_makes_nothing_present(left_over, directive):
    with pytest.raises(NotPresent):
        getattr(left_over, directive)(clause(DESCRIPTOR + 8, 8, "present"))


def test_a_descriptor_that_the_user_named_is_not_evicted(driver):
    driver.enter(*array(A, "to", "implied temporary"), clause(DESCRIPTOR, 48, "to"))
    with pytest.raises(MapExtension):
        driver.enter(clause(STRUCT, 100, "to"))


def test_a_lasting_descriptor_is_evicted_only_once_its_array_is_gone(driver):
    driver.enter(*array(A, "to"))
    with pytest.raises(MapExtension):
        driver.enter(clause(STRUCT, 100, "to"))
    driver.leave(clause(A, 32))
    driver.enter(clause(STRUCT, 100, "to"))
    assert extents(driver) == [(STRUCT, 100)]


def test_an_implied_item_that_overlaps_in_part_on_exit_is_no_fault(driver):
    driver.enter(clause(STRUCT, 32, "to"))
    assert driver.leave(clause(DESCRIPTOR, 48, "implied")).faults == ()


def test_a_deallocated_components_descriptor_does_not_come_back(driver):
    driver.enter(clause(STRUCT, 80, "to"), *array(A, "to"))
    driver.leave(clause(A, 32))
    deallocated = pointer_bytes(0) + ["new bounds"] * 40
    driver.write(DESCRIPTOR, deallocated)
    driver.leave(clause(STRUCT, 80, "from"))
    assert driver.read(DESCRIPTOR, 48) == deallocated


def test_an_unallocated_array_is_unallocated_on_the_device(left_over):
    left_over.enter(*array(0, "to", "implied temporary"))
    assert left_over.read(left_over.device_address(DESCRIPTOR), 8) == pointer_bytes(0)


def test_a_descriptor_laid_over_another_leaves_no_device_address_behind(driver):
    driver.enter(clause(STRUCT, 80, "to"), *array(A, "to"))
    driver.enter(*array(B, "to", descriptor=DESCRIPTOR + 16))
    driver.update(clause(STRUCT, 80, "from"))
    assert not any(map(is_device_address, driver.read(STRUCT, 80)))
