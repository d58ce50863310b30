"""A kernel that calls the host's code: through a pointer, a virtual table or a type's binding."""

from __future__ import annotations

from typing import Final

from tofrom.debuginfo.symbols import function_name
from tofrom.diagnose.mends.choice import called_member
from tofrom.diagnose.mends.functions import declare_indirect
from tofrom.diagnose.story import Story

_VIRTUAL_TABLE: Final = "_ZTV"
# Flang's symbols for a derived type's description, and for its table of bindings.
_TYPE_TABLES: Final = ("EXdtX", "EXvX", "E.dt.", "E.v.", ".dt.", ".v.")


def host_function(story: Story, address: int) -> str:
    """The message for a jump to the host's code at the address."""
    frame = story.scene.function_at(address)
    name = function_name(frame.function) if frame else ""
    story.is_about(name)
    story.tell("a function's address is the host's, unless it is declare target with `indirect`")
    story.help = f"mark {name or 'it'} `declare target indirect`, or call it directly"
    if frame is not None:
        story.offer(*declare_indirect(frame.file, frame.line))
    what = f"the host function {name}" if name else "a host function"
    return f"the kernel calls {what} through a pointer"


def is_dispatch_table(symbol: str) -> bool:
    return symbol.startswith(_VIRTUAL_TABLE) or any(each in symbol for each in _TYPE_TABLES)


def dispatch(story: Story, symbol: str) -> str:
    """The message for a read of the table with that symbol."""
    called = next(filter(None, map(called_member, story.stacks.get("access", [])[:1])), "")
    story.is_about(called)
    if symbol.startswith(_VIRTUAL_TABLE):
        story.tell("an object that the host constructed points to the host's virtual functions")
        story.help = "construct the object in a kernel, or call the function by its class's name"
        return f"the kernel calls {called or 'a virtual function'} through the host's virtual table"
    story.tell(
        "a polymorphic object's dynamic type is described in host memory, which no map copies"
    )
    story.help = "use `select type` around the kernel, and call the procedure by its own name"
    if called:
        return f"the kernel calls the type-bound procedure {called} through the host's table"
    return "the kernel needs the dynamic type of a polymorphic object, which only the host knows"
