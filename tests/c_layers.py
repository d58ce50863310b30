"""Checks the layers of the C, which docs/architecture.md explains. `make lint` runs this."""

import os
import re
import subprocess
import sys
from pathlib import Path

NATIVE = Path(__file__).parents[1] / "src" / "tofrom" / "native"
ROWS = [["arch"], ["base"], ["shadow"], ["kernel"], ["observers"], ["host", "device"]]
# The names that compilers and the C library give to what only this processor has.
PARTICULAR = re.compile(
    r"\b(_mm_\w+|__m\d+i?|__builtin_ia32_\w+|REG_R\w+|uc_mcontext|target_clones)\b"
)
ASSEMBLY = re.compile(r'__asm__\s*\(\s*"(?!")')


def included_by(path: Path) -> list[Path]:
    """As the preprocessor finds them, however they are spelt."""
    command = [
        os.environ.get("CC", "cc"),
        "-MM",
        "-MG",
        "-D_GNU_SOURCE",
        f"-I{NATIVE}",
        "-xc",
        path,
    ]
    rule = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return [Path(word).resolve() for word in rule.split() if word.endswith(".h")]


def faults_of(path: Path) -> list[str]:
    layer = path.parent.name
    row = next((number for number, layers in enumerate(ROWS) if layer in layers), None)
    if row is None:
        return [f"{path} lies in no layer"]
    allowed = {layer, *(lower for layers in ROWS[:row] for lower in layers)}
    faults = [
        f"{path} includes {header.relative_to(NATIVE)}, which is not in a lower layer"
        for header in included_by(path)
        if header.parent.parent == NATIVE and header.parent.name not in allowed
    ]
    text = path.read_text()
    if layer != "arch" and (found := PARTICULAR.search(text) or ASSEMBLY.search(text)):
        faults.append(f"{path} uses {found[0]}, which belongs in arch")
    return faults


if __name__ == "__main__":
    paths = [path for path in sorted(NATIVE.glob("*/*.[ch]")) if path.parent.name != "lib"]
    sys.exit("\n".join(fault for path in paths for fault in faults_of(path)) or None)
