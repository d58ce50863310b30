"""Findings that the user has chosen to hide, by a saved report, a pattern or a mark."""

import json
import os
import re
import shlex
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Final

from tofrom.errors import UsageError
from tofrom.files import MEBIBYTE, read_limited
from tofrom.report import json_format
from tofrom.report.finding import Finding
from tofrom.report.kinds import KINDS, RETIRED_KINDS, describe_unknown
from tofrom.report.marks import is_marked
from tofrom.report.merge import object_of, without_indices
from tofrom.report.sources import relative_path

MAX_PATTERN_FILE_BYTES: Final = MEBIBYTE
MAX_LINE_LENGTH: Final = 4096

_FIELDS: Final = ("file", "function", "variable", "object")


@dataclass(frozen=True)
class Pattern:
    """One line, such as `stale-read file=solver.c variable=halo*`."""

    kind: str
    file: str = "*"
    function: str = "*"
    variable: str = "*"
    object: str = "*"
    line: int = field(default=0, compare=False)

    def matches(self, finding: Finding) -> bool:
        path = finding.location.file
        return (
            _matches(finding.kind, self.kind)
            and (_matches(path, self.file) or _matches(path, "*/" + self.file))
            and _matches(finding.location.function, self.function)
            and _matches(finding.variable, self.variable)
            and _matches(finding.object_name or "", self.object)
        )


class Suppressions:
    """What a list of files hides. Raises UsageError for a file that it cannot use."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._saved: Counter[tuple[str, ...]] = Counter()
        self._hidden: dict[tuple[str, ...], set[object]] = {}
        self._patterns: list[Pattern] = []
        self._sources: dict[Pattern | tuple[str, ...], str] = {}  # where each one is written
        self.used: set[str] = set()
        for path in paths:
            content = read_limited(path, json_format.MAX_REPORT_BYTES)
            if (
                path.lower().endswith(".json")
                or _text(content[:MAX_LINE_LENGTH]).lstrip()[:1] == "{"
            ):
                saved = list(map(_identity, json_format.parse(content, path)))
                self._saved.update(saved)
                for number, identity in enumerate(saved, 1):
                    self._sources.setdefault(identity, f"{relative_path(path)}, finding {number}")
            else:
                patterns = parse_patterns(content, path)
                self._patterns += patterns
                for pattern in patterns:
                    self._sources.setdefault(pattern, f"{relative_path(path)}:{pattern.line}")

    def other_than(self, used: set[str]) -> list[str]:
        return [each for each in self._sources.values() if each not in used]

    def hide(self, finding: Finding) -> bool:
        """A saved finding hides one object, so that it cannot hide a new fault in another."""
        if self.match(finding):
            return True
        identity = _identity(finding)
        hidden = self._hidden.setdefault(identity, set())
        if len(hidden) < self._saved[identity]:
            hidden.add(object_of(finding))
            self.used.add(self._sources[identity])
        return object_of(finding) in hidden

    def has(self, finding: Finding) -> bool:
        """Whether a saved report holds a finding like it."""
        return _identity(finding) in self._saved

    def match(self, finding: Finding) -> bool:
        """Is it hidden by a mark, a pattern, or a report that did not tell objects apart?"""
        # Such a report may also lack a name that we now know.
        names = (finding.variable, "")
        older = (_identity(replace(finding, variable=each, object_name=None)) for each in names)
        matches = [self._sources[each] for each in older if each in self._saved]
        matches += [self._sources[each] for each in self._patterns if each.matches(finding)]
        self.used.update(matches)
        return bool(matches) or is_marked(finding)


def parse_patterns(content: bytes, path: str) -> list[Pattern]:
    """Decode a file of patterns. `path` names it in messages."""
    if len(content) > MAX_PATTERN_FILE_BYTES:
        raise UsageError(f"{path}: a file of patterns may hold at most 1 MiB")
    text = _text(content)
    if "\0" in text:
        raise UsageError(f"{path} is not a text file")
    patterns = []
    for number, line in enumerate(text.splitlines(), 1):
        try:
            if words := _split(line):
                patterns.append(replace(_pattern(words), line=number))
        except ValueError as error:
            raise UsageError(f"{path}:{number}: {error}") from None
    return patterns


def _text(content: bytes) -> str:
    # PowerShell's `>` writes UTF-16, which json's own detection knows.
    return content.decode(json.detect_encoding(content), "replace")


def _split(line: str) -> list[str]:
    if len(line) > MAX_LINE_LENGTH:
        raise ValueError(f"the line is longer than {MAX_LINE_LENGTH} characters")
    lexer = shlex.shlex(re.sub(r"(?<=\w) ?= ?(?!\w+=)", "=", line), posix=True)
    lexer.whitespace_split = True
    lexer.whitespace += "\N{NO-BREAK SPACE}"
    lexer.escape = ""  # a backslash is a Windows path separator
    return list(lexer)


def _pattern(words: list[str]) -> Pattern:
    if any(word.endswith((",", ";")) for word in words):
        raise ValueError("separate the fields with spaces only, and write a line for each pattern")
    kind = words[0].lower().replace("_", "-")
    if not any(_matches(known, kind) for known in KINDS | RETIRED_KINDS):
        raise ValueError(describe_unknown(kind))
    fields: dict[str, str] = {}
    for word in words[1:]:
        name, _, glob = word.partition("=")
        name = name.lower()
        if name not in _FIELDS or not glob:
            raise ValueError(
                f"expected file=NAME, function=NAME, variable=NAME or object=NAME, not {word!r}"
            )
        if name in fields:
            raise ValueError(f"{name}= is given twice; write a line for each")
        if "\N{REPLACEMENT CHARACTER}" in glob:
            raise ValueError(f"{word!r} is not UTF-8; save the file as UTF-8")
        fields[name] = glob.replace("\\", "/").removeprefix("./") if name == "file" else glob
    file, function, variable, object_name = (fields.get(name, "*") for name in _FIELDS)
    return Pattern(kind, file, function, variable, object_name)


def _matches(text: str, glob: str) -> bool:
    # Brackets are literal, as in `rows[0].cells`.
    return fnmatchcase(text.casefold(), glob.casefold().replace("[", "[[]"))


def _identity(finding: Finding) -> tuple[str, ...]:
    """What stays the same when lines move or the project is checked out elsewhere."""
    location = finding.location
    site = (finding.kind, os.path.basename(location.file), location.function, finding.variable)
    return site if finding.object_name is None else (*site, without_indices(finding.object_name))
