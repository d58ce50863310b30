import random
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile

from tofrom.debuginfo.symbols import data_symbol_at
from tofrom.debuginfo.variables import find_shape, names_declared_at


@pytest.mark.parametrize("contents", [None, b"", b"#!/bin/sh\n", b"\x7fELF\2\1\1" + bytes(20)])
def test_a_file_that_is_no_binary_has_no_names(tmp_path, contents):
    path = tmp_path / "program"
    if contents is not None:
        path.write_bytes(contents)
    assert find_shape(str(path), 4096, "y", 0) is None
    assert names_declared_at(str(path), 4096, 3) == []
    assert data_symbol_at(str(path), 4096) is None


@pytest.mark.parametrize("flags", ["-s -rdynamic", "-gline-tables-only", "-g -gsplit-dwarf"])
def test_a_binary_that_describes_no_variables(build, flags):
    assert build(flags, "elsewhere.c", "shapes.c").shape(0, "grid") is None


def test_damaged_debug_information_gives_an_answer_or_none(build, tmp_path):
    program = build("-g -O0", "elsewhere.c", "shapes.c")
    with open(program.binary, "rb") as file:
        elf = ELFFile(file)
        sections = [elf.get_section_by_name(name) for name in (".debug_info", ".debug_abbrev")]
    generator = random.Random(1)
    answers = set()
    for attempt in range(60):
        contents = bytearray(Path(program.binary).read_bytes())
        for section in sections[: 1 + attempt % 2]:
            place = section["sh_offset"] + generator.randrange(section["sh_size"])
            contents[place] = generator.randrange(256)
        damaged = tmp_path / str(attempt)
        damaged.write_bytes(contents)
        shape = find_shape(str(damaged), program.marks[0], "s", 0)
        answers.add(shape and (shape.element(36), shape.section(16, 8)))
    assert {None, ("s.corner.y", "s.fixed[0:2]")} <= answers
