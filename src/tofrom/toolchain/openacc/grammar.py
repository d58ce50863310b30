"""Checking that each directive is well formed (OpenACC 3.3, chapter 2)."""

import difflib
from collections.abc import Iterable, Iterator
from dataclasses import replace

from tofrom.source.directives import Clause, WrittenDirective
from tofrom.source.openacc import CLAUSES, LEVELS, NAMES, PRIVATE, argument_of, parse
from tofrom.source.tokens import OPENACC, Lexed, lex_family
from tofrom.toolchain.openacc.text import Text

_NEED_A_CLAUSE = ("enter data", "exit data", "update", "host_data", "declare", "set", "cache")
_BARE = ("seq", "independent", "auto", "finalize", "if_present", "nohost", *CLAUSES["atomic"])
_MAY_BE_BARE = ("async", "wait", "gang", "worker", "vector")
_MODIFIERS = {
    "copyin": ("readonly",),
    "copyout": ("zero",),
    "create": ("zero",),
    "collapse": ("force",),
    **dict.fromkeys(("copy", "present", "no_create", "delete", "device", *PRIVATE), ()),
}
_C_OPERATORS = ("+", "*", "max", "min", "&", "|", "^", "&&", "||")
_FORTRAN_OPERATORS = (
    *("+", "*", "max", "min", "iand", "ior", "ieor"),
    *(".and.", ".or.", ".eqv.", ".neqv."),
)


def directives_of(text: Text) -> list[WrittenDirective]:
    """Raises for the first that is malformed."""
    return [_checked(text, lexed) for lexed in lex_family(text.file, OPENACC)]


def _checked(text: Text, lexed: Lexed) -> WrittenDirective:
    signs = [token.text for token in lexed.tokens]
    if signs.count("(") != signs.count(")") or signs.count("[") != signs.count("]"):
        raise text.mistake(lexed.begin, "this OpenACC directive's brackets do not match")
    directive = parse(text.file, lexed)
    if not directive.name:
        problem = f"`{signs[0]}` is not an OpenACC directive{_guess(signs[0], NAMES)}"
        raise text.mistake(lexed.begin, problem)
    for clause in directive.clauses:
        if problem := _problem_with(text, directive, clause):
            raise text.mistake(lexed.begin, problem)
    kinds = {each.name for each in directive.clauses} - {"if", "async", "wait", "if_present"}
    if directive.name in _NEED_A_CLAUSE and not kinds - {"finalize"}:
        raise text.mistake(lexed.begin, f"this `{directive.name}` does not say what it acts on")
    if directive.name not in ("init", "shutdown", "set"):
        directive = replace(directive, clauses=tuple(_for_our_devices(directive.clauses)))
    if directive.clauses_named("seq") and directive.clauses_named(*LEVELS[:3], "independent"):
        raise text.mistake(lexed.begin, "`seq` excludes gang, worker, vector and independent")
    if directive.clauses_named("bind"):
        raise text.refusal(lexed.begin, "OpenACC's `bind` clause")
    return directive


def _problem_with(text: Text, directive: WrittenDirective, clause: Clause) -> str:
    name, allowed = clause.name, CLAUSES.get(directive.name, ())
    if name not in allowed:
        return f"`{name or '('}` is not a clause of `{directive.name}`{_guess(name, allowed)}"
    argument = argument_of(text.file, clause)
    may_be_bare = name in _MAY_BE_BARE or (name == "self" and directive.name != "update")
    if name in _BARE:
        return f"`{name}` takes no argument" * bool(argument)
    if not clause.items and not may_be_bare:
        return f"`{name or directive.name}` needs an argument in brackets"
    modifiers = [each.text.lower().replace(" ", "") for each in clause.modifiers]
    operators = _FORTRAN_OPERATORS if text.is_fortran else _C_OPERATORS
    if name == "reduction" and (len(modifiers) != 1 or modifiers[0] not in (*operators, "-")):
        return f"`reduction` needs one of {' '.join(operators)}, and a colon, before its variables"
    if name == "default" and argument.lower() not in ("none", "present"):
        return "`default` takes `none` or `present`"
    unknown = [each for each in modifiers if each not in _MODIFIERS.get(name, modifiers)]
    return f"`{unknown[0]}` is not a modifier of `{name}` in OpenACC 3.3" if unknown else ""


def _guess(word: str, known: Iterable[str]) -> str:
    guesses = difflib.get_close_matches(word.lower(), list(known), n=1)
    return f"; did you mean `{guesses[0]}`?" if guesses else ""


def _for_our_devices(clauses: Iterable[Clause]) -> Iterator[Clause]:
    """Those after `device_type(nvidia)`, or else after `device_type(*)`, override the others."""
    groups: dict[str, list[Clause]] = {"": []}
    types = [""]
    for clause in clauses:
        if clause.name == "device_type":
            types = [each.text.lower().removeprefix("acc_device_") for each in clause.items]
        for name in types:
            groups.setdefault(name, []).extend([clause] * (clause.name != "device_type"))
    own = groups.get("nvidia", groups.get("*", []))
    overridden = {each.name for each in own}
    overridden |= (
        set(LEVELS) if "seq" in overridden else {"seq"} if overridden & {*LEVELS} else set()
    )
    yield from (each for each in groups[""] if each.name not in overridden)
    yield from own
