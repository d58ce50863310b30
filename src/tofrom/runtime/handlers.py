"""The functions that C calls, by name. Each module is imported when it is first needed."""

import importlib

_MODULES = ("lifecycle", "constructs", "launches", "routines", "events")


def __getattr__(name: str) -> object:
    if not name.startswith("__"):
        for module_name in _MODULES:
            module = importlib.import_module(f"tofrom.runtime.{module_name}")
            if handler := getattr(module, name, None):
                return handler
    raise AttributeError(f"there is no handler named {name}")
