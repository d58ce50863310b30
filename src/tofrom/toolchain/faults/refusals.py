"""Recognising the messages with which Flang refuses valid OpenMP."""

import os
import re

from tofrom.errors import Miscompiled

# Semantic errors start with the place. Later stages put it in loc(), before or after `error:`.
_ERROR = re.compile(
    r"""^(?:error:\ )?loc\("(?P<file>.*?)":(?P<line>\d+):\d+\):\ (?:error:\ )?(?P<text>.*)
    |^(?P<plain_file>.*?):(?P<plain_line>\d+):\d+:\ error:\ (?P<plain_text>.*)""",
    re.MULTILINE | re.VERBOSE,
)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_CONSEQUENCES = ("LLVM Translation failed", "Expected OpenMP END")
_UPDATE = "at least one of to or from map types must be specified"
_DEFAULT_NONE = re.compile(r"The DEFAULT\(NONE\) clause requires that '(\w+)' must be listed")
_DEPEND = re.compile(r"Unhandled clause depend in omp\.(target_\w+) operation")
_INTERNAL = re.compile(r"^error: (verification of lowering to FIR|failed to create the LLVM)", re.M)
_NOT_IMPLEMENTED = re.compile(r"not yet implemented: (.*)")


def fault_in(messages: str) -> Miscompiled | None:
    """The first, unless any of the errors may be the program's own."""
    faults: list[Miscompiled] = []
    messages = _COLOUR.sub("", messages)
    for match in _ERROR.finditer(messages):
        file, line, text = (match[n] or match[f"plain_{n}"] for n in ("file", "line", "text"))
        unlisted = _DEFAULT_NONE.match(text)  # each use of a loop's index gets the same error
        is_repeat = unlisted and any(unlisted[1] == fault.subject for fault in faults)
        if not is_repeat and not text.startswith(_CONSEQUENCES):
            recognised = _recognise(text, file, int(line))
            if recognised is None and _INTERNAL.search(messages):
                recognised = "internal-error", ""
            if recognised is None:  # after a syntax error, the others mean little
                return faults[0] if faults and faults[0].fault == "unknown-syntax" else None
            faults.append(Miscompiled(*recognised, os.path.abspath(file), int(line)))
    if not faults and _INTERNAL.search(messages):
        return Miscompiled("internal-error", "")
    return next(iter(faults), None)


def _recognise(text: str, file: str, line: int) -> tuple[str, str] | None:
    if text.startswith(_UPDATE):  # Flang's parser has already seen a `to` or a `from`
        return "update-through-pointer", ""
    if match := _DEPEND.search(text):
        return "depend-on-data-directive", match[1].replace("_", " ")
    if match := _NOT_IMPLEMENTED.search(text):
        return "not-implemented", match[1].strip()
    if (match := _DEFAULT_NONE.match(text)) and _is_loop_index(match[1], file, line):
        return "loop-index", match[1]
    if feature := _unknown_syntax(file, line):
        return "unknown-syntax", feature
    return None


def _unknown_syntax(path: str, line: int) -> str:
    """What the directive on that line has that Flang's parser does not know."""
    from tofrom.source.directives import directive_at

    directive = directive_at(path, line)
    for clause in directive.clauses if directive else ():
        if clause.name == "uses_allocators" or (clause.name == "nowait" and clause.items):
            return f"`{clause.name}(...)`"
        if clause.name == "metadirective" and directive and directive.name == "begin":
            return "`begin metadirective`"
    return ""


def _is_loop_index(name: str, path: str, line: int) -> bool:
    from tofrom.source.files import source_file
    from tofrom.source.syntax import nodes_on, text_of

    file = source_file(path)
    controls = (node for node in nodes_on(file, line) if node.type == "loop_control_expression")
    return any(text_of(file, node.named_children[0]).lower() == name for node in controls)
