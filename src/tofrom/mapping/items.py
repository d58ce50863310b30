"""What a construct asks for, in terms that no compiler release has shaped."""

from __future__ import annotations

from enum import Enum
from typing import Final

from tofrom.compilation import mypyc_attr

POINTER_SIZE: Final = 8

# These have the values of LLVM's map-type bits, so that decoding is one mask.
TO: Final = 0x1
FROM: Final = 0x2
ALWAYS: Final = 0x4
DELETE: Final = 0x8
IMPLICIT: Final = 0x200
CLOSE: Final = 0x400
PRESENT: Final = 0x1000
HOLD: Final = 0x2000

# Translate an address and count nothing, as for use_device_ptr.
LOOKUP: Final = 0x10000
# Storage that the user did not name, but that leads to what they did: a pointer or descriptor,
# or the part of a struct that holds one.
IMPLIED: Final = 0x20000
# A Fortran descriptor that may be a temporary on the stack, which Flang never unmaps.
TEMPORARY: Final = 0x40000
# The compiler commands set this map-type bit where a kernel fills private copies of the array.
MADE_PRIVATE: Final = 0x80000
# A TEMPORARY descriptor that stays on the device with no reference, to save the next kernel time.
KEPT: Final = 0x100000


class Name:
    """A list item as the user wrote it, and where its variable is declared."""

    def __init__(self, text: str, file: str = "", line: int = 0, column: int = 0) -> None:
        self.text = text
        self.file = file
        self.line = line
        self.column = column
        self.fortran = False
        self.parameter = -1  # without text: which of the kernel's parameters it is


NAMELESS: Final = Name("")


class DirectiveKind(Enum):
    """What the program asked for. A `target data` region is an ENTER and then an EXIT."""

    TARGET = "target"
    ENTER = "enter data"
    EXIT = "exit data"
    UPDATE = "update"
    DECLARE = "declare target"
    ALLOCATE = "omp_target_alloc"
    FREE = "omp_target_free"
    COPY = "omp_target_memcpy"
    ASSOCIATE = "omp_target_associate_ptr"


class Directive:
    """A place in a program. `caller` is a code address there, or 0.

    `is_region` says whether an ENTER or EXIT belongs to a `target data` region. It is None when
    the compiler did not record that.
    """

    def __init__(self, kind: DirectiveKind, file: str = "", line: int = 0, caller: int = 0) -> None:
        self.kind = kind
        self.file = file
        self.line = line
        self.caller = caller
        self.is_region: bool | None = None
        self.function = ""
        self.kernel = ""  # the symbol of a target region
        self.openacc = ""  # the OpenACC directive or routine that it stands for


@mypyc_attr(acyclic=True, free_list_len=1)
class Item:
    """`size` bytes at `begin`, in the array or struct that starts at `base`."""

    def __init__(self, base: int, begin: int, size: int, flags: int, name: Name = NAMELESS) -> None:
        self.base = base
        self.begin = begin
        self.size = size
        self.flags = flags
        self.name = name
        self.position = -1  # among the items of its construct, once it is added to one


@mypyc_attr(acyclic=True)
class AttachRequest:
    """A request to attach the pointer at `pointer`, which holds `value` on the host.

    `pointee` is the first mapped byte of what it points to. A `size` above a pointer's marks a
    Fortran descriptor. In the older pointer-and-object form, `item` is the pointee's item.
    """

    def __init__(
        self, pointer: int, size: int, value: int, pointee: int, name: Name = NAMELESS
    ) -> None:
        self.pointer = pointer
        self.size = size
        self.value = value
        self.pointee = pointee
        self.name = name
        self.forced = False
        self.item: Item | None = None


class Construct:
    """One execution of a directive, with its mappers expanded. Planning never changes it."""

    def __init__(self, directive: Directive) -> None:
        self.directive = directive
        self.items: list[Item] = []
        self.attach_requests: list[AttachRequest] = []

    def add(self, item: Item) -> None:
        item.position = len(self.items)
        self.items.append(item)
