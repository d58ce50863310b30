"""`tofrom explain`: the rule behind a kind of finding, with a wrong and a right program."""

import re
import textwrap
import tomllib
from pathlib import Path
from typing import Final

from tofrom.errors import UsageError
from tofrom.report.kinds import KINDS, describe_unknown

EXPLANATIONS: Final = Path(__file__).with_name("explanations")

_WIDTH: Final = 88
_LANGUAGES: Final = {".c": "C", ".cpp": "C++", ".f90": "Fortran"}
_PASTED_TITLE: Final = re.compile(r"(?:error|warning|note)\[(.*)\]:?")
# The examples carry the annotations that the tests check; these are their words for a reader.
_ANNOTATIONS: Final = (
    (re.compile(r"^(?://|!) exit: .*\n", re.MULTILINE), ""),
    (re.compile(r"(//|!) expect: "), r"\1 <-- "),
    (re.compile(r"(//|!) stdout: "), r"\1 Prints: "),
)


def main(name: str | None, *, fortran: bool, openacc: bool = False) -> int:
    if name is not None and openacc:
        print(_in_openacc(_kind_named(name), fortran))
    else:
        print(_listing() if name is None else _explanation(_kind_named(name), fortran))
    return 0


def _kind_named(name: str) -> str:
    name = name.strip().lower().replace("_", "-")
    if match := _PASTED_TITLE.fullmatch(name):
        name = match[1]
    if name not in KINDS:
        raise UsageError(describe_unknown(name))
    return name


def _listing() -> str:
    width = max(map(len, KINDS))
    return "\n".join(
        f"{name:{width}}  {kind.severity:7}  {kind.summary}" for name, kind in KINDS.items()
    )


def _explanation(name: str, fortran: bool) -> str:
    entry = tomllib.loads((EXPLANATIONS / "rules.toml").read_text(encoding="utf-8"))[name]
    paragraphs = [
        f"{KINDS[name].severity}[{name}]: {KINDS[name].summary}.",
        *entry["rule"].split("\n\n"),
        f"Specification: OpenMP 5.2, {entry['specification']}.",
    ]
    suffixes = [
        suffix for suffix in _LANGUAGES if (EXPLANATIONS / name / f"wrong{suffix}").exists()
    ]
    suffix = suffixes[-1] if fortran else suffixes[0]
    if fortran and suffix != ".f90":
        paragraphs.append("There is no Fortran example of this kind.")
    blocks = [textwrap.fill(text, _WIDTH, break_on_hyphens=False) for text in paragraphs]
    for verdict in ("wrong", "right"):
        blocks.append(f"{verdict.capitalize()}, in {_LANGUAGES[suffix]}:")
        blocks.append(_example(EXPLANATIONS / name / f"{verdict}{suffix}"))
    return "\n\n".join(blocks)


def _in_openacc(name: str, fortran: bool) -> str:
    entries = tomllib.loads((EXPLANATIONS / "openacc.toml").read_text(encoding="utf-8"))
    paragraphs = [f"{KINDS[name].severity}[{name}]: {KINDS[name].summary}."]
    examples: list[str] = []
    if entry := entries.get(name):
        paragraphs += entry["rule"].split("\n\n")
        paragraphs.append(f"Specification: OpenACC 3.3, {entry['specification']}.")
        paragraphs += ["The OpenACC examples are in C."] * fortran
        right = re.sub(r" // expect: .*", "", entry["wrong"].replace(*entry["mend"], 1))
        examples = ["Wrong, in C:", _shown(entry["wrong"]), "Right, in C:", _shown(right)]
    else:
        paragraphs.append(
            "OpenACC has no rule of its own for this. Leave out --openacc for OpenMP's."
        )
    blocks = [textwrap.fill(text, _WIDTH, break_on_hyphens=False) for text in paragraphs]
    return "\n\n".join(blocks + examples)


def _example(path: Path) -> str:
    return _shown(path.read_text(encoding="utf-8"))


def _shown(source: str) -> str:
    for pattern, replacement in _ANNOTATIONS:
        source = pattern.sub(replacement, source)
    return textwrap.indent(source.rstrip(), "    ")
