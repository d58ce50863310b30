"""Bad debug information must cost a finding its names, never the finding itself."""

import functools
import threading
from collections.abc import Callable
from typing import ParamSpec, TypeVar

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")

# pyelftools reads through streams whose position all its objects share.
_LOCK = threading.RLock()


def none_on_failure(
    function: Callable[_Parameters, _Result],
) -> Callable[_Parameters, _Result | None]:
    """Run the function alone, and turn any failure into None."""

    @functools.wraps(function)
    def guarded(*arguments: _Parameters.args, **keywords: _Parameters.kwargs) -> _Result | None:
        with _LOCK:
            try:
                return function(*arguments, **keywords)
            except Exception:  # damaged input makes pyelftools raise nearly every kind
                return None

    return guarded
