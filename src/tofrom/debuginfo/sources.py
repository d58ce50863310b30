"""The user's source files that a binary was built from."""

import os
from collections.abc import Iterator

from elftools.dwarf.compileunit import CompileUnit

from tofrom.debuginfo import units
from tofrom.debuginfo.guard import none_on_failure
from tofrom.debuginfo.lines import Frame


@none_on_failure
def sources_of(binary: str) -> list[str]:
    """Each unit's own file, and the headers that gave it code or types."""
    paths = (path for unit in units.load(binary).units for path in _files_of(unit.dwarf))
    return [each for each in dict.fromkeys(paths) if Frame(each, 0, 0, "").is_users]


def _files_of(unit: CompileUnit) -> Iterator[str]:
    lines = unit.dwarfinfo.line_program_for_CU(unit)
    if lines is None:
        return
    folder = unit.get_top_DIE().attributes.get("DW_AT_comp_dir")
    # Before DWARF 5, the table leaves out folder 0, which is the compiler's working directory.
    folders = [b""] * (lines["version"] < 5) + list(lines["include_directory"])
    for entry in lines["file_entry"]:
        path = os.path.join(folder.value if folder else b"", folders[entry.dir_index], entry.name)
        yield os.path.normpath(os.fsdecode(path))
