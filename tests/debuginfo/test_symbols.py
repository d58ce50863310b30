import pytest
from elftools.elf.elffile import ELFFile

from tofrom.debuginfo.symbols import data_symbol_at, readable


def address_of(binary, name, table=".symtab"):
    with open(binary, "rb") as file:
        return ELFFile(file).get_section_by_name(table).get_symbol_by_name(name)[0]["st_value"]


def test_a_symbol_covers_its_bytes_and_no_more(build):
    binary = build("-g -O0", "elsewhere.c", "shapes.c").binary
    calls = address_of(binary, "main.calls")
    assert data_symbol_at(binary, calls + 11) == ("calls", calls, 12)
    assert data_symbol_at(binary, calls + 12) != ("calls", calls, 12)
    assert data_symbol_at(binary, address_of(binary, "main")) is None


def test_a_stripped_binary_still_has_its_exported_symbols(build):
    binary = build("-s -rdynamic", "elsewhere.c", "shapes.c").binary
    assert data_symbol_at(binary, address_of(binary, "grid", ".dynsym")).name == "grid"


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        ("_QFEdepth", "depth"),
        ("_QMoceanEsea_level", "sea_level"),
        ("_QMoceanFworkEkept", "kept"),
        ("_QMoceanECpi", "pi"),
        ("_QMoceanEXdtXmesh", "_QMoceanEXdtXmesh"),
        ("main.calls.1", "calls"),
        ("calls.0", "calls"),
        ("stdout@GLIBC_2.2.5", "stdout"),
        ("_ZL5cache", "cache"),
        ("_ZN7physicsL5tableE", "physics::table"),
        ("_ZN12_GLOBAL__N_15cacheE", "cache"),
        ("_Z5namesB5cxx11", "names"),
        ("_ZZN5Field6uploadEvE6visits_0", "visits"),
        ("_ZN5FieldIfE5countE", "_ZN5FieldIfE5countE"),
        ("_ZTV5Field", "_ZTV5Field"),
    ],
)
def test_readable_names(symbol, name):
    assert readable(symbol) == name
