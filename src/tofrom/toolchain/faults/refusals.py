"""Recognising the messages with which Flang refuses valid OpenMP."""

import os
import re

from tofrom.report.compiler_faults import registry
from tofrom.toolchain.faults import combined, wording
from tofrom.toolchain.preprocessed import Place, Preprocessed
from tofrom.toolchain.side import Repair

# Semantic errors start with the place. Later stages put it in loc(), before or after `error:`.
_ERROR = re.compile(
    r"""^(?:error:\ )?loc\("(?P<file>.*?)":(?P<line>\d+):\d+\):\ (?:error:\ )?(?P<text>.*)
    |^(?P<plain_file>.*?):(?P<plain_line>\d+):\d+:\ error:\ (?P<plain_text>.*)""",
    re.MULTILINE | re.VERBOSE,
)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_CONSEQUENCES = ("Expected OpenMP END", "cannot be converted to LLVM IR: missing")
_INTERNAL = re.compile(
    r"^(error: (verification of lowering to FIR|failed to create the LLVM)|PLEASE submit a bug)",
    re.M,
)


def is_internal(messages: str) -> bool:
    """Whether Flang has failed in its own work, and not over anything that we know."""
    messages = _COLOUR.sub("", messages)
    return bool(_INTERNAL.search(messages)) and not any(
        fault.message and re.search(fault.message, messages) for fault in registry().values()
    )


def refusals_in(messages: str, source: Preprocessed) -> list[Repair]:
    """None, if any of the errors may be the program's own."""
    found: list[Repair] = []
    for match in _ERROR.finditer(_COLOUR.sub("", messages)):
        file, line, text = (match[n] or match[f"plain_{n}"] for n in ("file", "line", "text"))
        place = Place(os.path.abspath(file), int(line))
        if text.startswith(_CONSEQUENCES):
            continue
        if recognised := _recognise(text, place, source):
            found.append(Repair(*recognised, *place))
        elif found and found[0].fault == "unknown-syntax":  # The other errors then mean little.
            break
        elif not _repeats_index(text, found):
            return []
    return list(dict.fromkeys(found))


def _recognise(text: str, place: Place, source: Preprocessed) -> tuple[str, str] | None:
    for key, fault in registry().items():
        if fault.message and (match := re.search(fault.message, text)):
            subject = "".join(match.groups()).strip()
            is_wrong = _IS_COMPILER_WRONG.get(key)
            return None if is_wrong and not is_wrong(subject, place, source) else (key, subject)
    feature = _unknown_syntax(place, source)
    return ("unknown-syntax", feature) if feature else None


def _repeats_index(text: str, found: list[Repair]) -> bool:
    """Each use of a loop's index gets the same error."""
    match = re.search(registry()["loop-index"].message, text)
    return match is not None and any(each[:2] == ("loop-index", match[1]) for each in found)


def _unknown_syntax(place: Place, source: Preprocessed) -> str:
    """What the directive on that line has that Flang's parser does not know."""
    for directive in source.directives_at(*place):
        for clause in directive.clauses:
            if clause.name == "uses_allocators" or (clause.name == "nowait" and clause.items):
                return f"`{clause.name}(...)`"
            if clause.name == "metadirective" and directive.name == "begin":
                return "`begin metadirective`"
    return ""


def _is_loop_index(name: str, place: Place, source: Preprocessed) -> bool:
    from tofrom.source.syntax import nodes_on, text_of  # Its parser is slow to import.

    nodes = (node for line in source.lines_at(place) for node in nodes_on(source.file, line))
    controls = (node for node in nodes if node.type == "loop_control_expression")
    return any(text_of(source.file, node.named_children[0]).lower() == name for node in controls)


def _is_only_mapped(name: str, place: Place, source: Preprocessed) -> bool:
    kernels = filter(combined.is_kernel, source.directives_at(*place))
    private = (wording.names_in(each, "private", "firstprivate") for each in kernels)
    return name not in (each.lower() for names in private for each in names)


# These messages can also be right.
_IS_COMPILER_WRONG = {"loop-index": _is_loop_index, "mapped-private": _is_only_mapped}
