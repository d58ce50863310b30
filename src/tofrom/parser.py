"""Argument parsing that fails with a UsageError, and so never exits its host program."""

import argparse
import shlex
from typing import Any, NoReturn

from tofrom.errors import UsageError


class Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # With abbreviations, argparse would also judge the arguments of the user's program.
        super().__init__(allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        hint = f" (see `{self.prog} --help`)" if self.add_help else ""
        raise UsageError(message + hint)


def split_words(text: str) -> list[str]:
    """Split as a shell does."""
    try:
        return shlex.split(text)
    except ValueError as error:
        raise UsageError(f"{str(error).lower()} in {text!r}") from None
