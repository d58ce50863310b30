"""Feeds damaged offload descriptors to their parser, which needs the runtime in its process."""

import collections
import ctypes
import random
import struct
import sys

from tofrom.errors import TofromError
from tofrom.native import RUNTIME_LIBRARY

EMPTY = ctypes.create_string_buffer(32)
ctypes.CDLL(RUNTIME_LIBRARY)["__tgt_register_lib"](EMPTY)

from tofrom.abi.libraries import Library  # noqa: E402
from tofrom.native.memory import THIS_PROCESS  # noqa: E402

IMAGE, NAME, ENTRIES, IMAGES = 0, 256, 272, 448
DESCRIPTOR = IMAGES + 32
memory = ctypes.create_string_buffer(DESCRIPTOR + 32)
base = ctypes.addressof(memory)


def sound(release):
    header = struct.pack("<4s14xH12xQ14xHH6x", b"\x7fELF", 62, 64, 56, 1)
    image = header + struct.pack("<7Q", 1, 0, 0, 0, NAME, NAME, 4096)
    if release == 19:
        entries = struct.pack("<3Q2I", base, base + NAME, 0, 0, 0) * 3
    else:
        entries = struct.pack("<Q2HI5Q", 0, 1, 1, 0, base, base + NAME, 0, 0, 0) * 3
    bounds = (base + ENTRIES, base + ENTRIES + len(entries))
    front = (image.ljust(NAME, b"\0") + b"kernel").ljust(ENTRIES, b"\0") + entries
    tables = struct.pack("<8Q", base, base + NAME, *bounds, 1, base + IMAGES, *bounds)
    return bytearray(front.ljust(IMAGES, b"\0") + tables)


def parse(contents):
    ctypes.memmove(base, bytes(contents), len(contents))
    try:
        library = Library(THIS_PROCESS, base + DESCRIPTOR)
        for image in library.images:
            if image.machine:
                image.require_whole()
    except TofromError:
        return "refused"
    return f"{len(library.kernels)} kernels"


def damage(contents, choose):
    at = choose.randrange(0, len(contents), 8)
    [old] = struct.unpack_from("<Q", contents, at)
    near = old + choose.randint(-64, 64)
    new = choose.choice([0, -1, 1 << 40, near, old ^ 1 << choose.randrange(64)])
    struct.pack_into("<Q", contents, at, new % 2**64)


assert parse(sound(19)) == parse(sound(22)) == "3 kernels"
choose, outcomes = random.Random(0), collections.Counter()
for _ in range(int(sys.argv[1])):
    contents = sound(choose.choice([19, 22]))
    for _ in range(choose.randint(1, 3)):
        damage(contents, choose)
    outcomes[parse(contents)] += 1
print(outcomes["refused"], outcomes["3 kernels"])
