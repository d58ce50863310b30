"""OpenMP's mapping rules: map items go in, a plan comes out. No compiler or device is needed.

`Program` lets you try the rules on directives of your own; see docs/python-api.md.
"""

# Every offloading program imports this package at start-up, so the API is loaded on first use.
TYPE_CHECKING = False

__all__ = [
    "AccessError",
    "AttachConflict",
    "Descriptor",
    "MapExtension",
    "MappingFault",
    "NotPresent",
    "Pointer",
    "Program",
    "ProgramError",
]

if TYPE_CHECKING:
    from tofrom.mapping.faults import AttachConflict, MapExtension, MappingFault, NotPresent
    from tofrom.mapping.scenario.program import Program
    from tofrom.mapping.scenario.values import AccessError, Descriptor, Pointer, ProgramError
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'tofrom.mapping' has no attribute {name!r}")
        from tofrom.mapping import faults
        from tofrom.mapping.scenario import program, values

        return next(vars(home)[name] for home in (faults, values, program) if name in vars(home))
