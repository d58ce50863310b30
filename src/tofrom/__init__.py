"""An OpenMP offload runtime that says which map clause is wrong and how to mend it."""

# Every offloading program imports this package at start-up, so it imports nothing, not even typing.
TYPE_CHECKING = False

__all__ = ["Finding", "Result", "run"]

if TYPE_CHECKING:
    from tofrom.api import Result, run
    from tofrom.report.finding import Finding
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'tofrom' has no attribute {name!r}")
        from tofrom import api

        return getattr(api, name)
