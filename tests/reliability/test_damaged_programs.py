"""Device images and offload entries that no supported compiler would write."""

import struct
import subprocess
import sys
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile


def segments_beyond_the_end(contents, image, entries):
    struct.pack_into("<Q", contents, image + 32, 1 << 30)


def cut_short(contents, image, entries):
    [table] = struct.unpack_from("<Q", contents, image + 32)
    struct.pack_into("<Q", contents, image + table + 32, 1 << 30)


def not_elf(contents, image, entries):
    contents[image : image + 4] = b"BC\xc0\xde"


def for_32_bits(contents, image, entries):
    contents[image + 4] = 1


def later_entries(contents, image, entries):
    contents[entries + 8] = 2


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (segments_beyond_the_end, "no table of segments"),
        (cut_short, "cut short"),
        (not_elf, "another architecture"),
        (for_32_bits, "cannot load the program's kernels"),
        (later_entries, "offload entries of version 2 are unknown"),
    ],
)
def test_it_is_refused_in_one_line(direct, tmp_path_factory, damage, words):
    contents = bytearray(direct.program.read_bytes())
    with direct.program.open("rb") as file:
        entries = ELFFile(file).get_section_by_name("llvm_offload_entries")["sh_offset"]
    damage(contents, contents.index(b"\x7fELF\x02\x01", 1), entries)
    direct.program = tmp_path_factory.mktemp("damaged") / "program"
    direct.program.write_bytes(contents)
    direct.program.chmod(0o755)
    result = direct.run("kernel")
    assert (result.returncode, result.stderr.count("\n")) == (70, 1)
    assert words in result.stderr


def test_random_damage_never_crashes_the_parser():
    script = Path(__file__).parent / "programs" / "fuzz_descriptors.py"
    result = subprocess.run(
        [sys.executable, script, "20000"], capture_output=True, text=True, timeout=300
    )
    assert (result.returncode, result.stderr) == (0, "")
    refused, accepted = map(int, result.stdout.split())
    assert refused > 1000 and accepted > 1000
