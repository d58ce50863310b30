"""What the repairs in toolchain/faults add to LLVM's ABI."""

from typing import Final

# A row's name may be a record of four words instead of a string: this text, the real name, the
# description of the row's derived type or null, and the bits below.
TYPED_NAME: Final = "\x01"
# The type is that of the row's base, and the row is some part of that.
OF_BASE: Final = 1
# The user's default mapper does not apply to the row, as when it is that mapper's own variable.
MAPPERS_OWN: Final = 2
# Flang's own mapper for the row would have mapped the targets of pointer components.
REPLACES_MAPPER: Final = 4
# The user asked for that to be kept.
FOLLOWS_POINTERS: Final = 8

# A map-type bit: the row's base is the address of the descriptor of its array.
DESCRIBED: Final = 1 << 45
# Another, beside the one for a strided section: the compiler would have lost the stride.
STRIDE_REPAIRED: Final = 1 << 46
# Another: the row's storage may be a constant's, which is then not copied back.
MAY_BE_CONSTANT: Final = 1 << 47

# The flag of an offload entry whose address describes a derived type, and whose data is the
# user's default mapper of that type.
MAPPER_ENTRY: Final = 0x4000_0000

# With a number, it follows the name of a variable that is private to its file, in its entry.
STATIC_SUFFIX: Final = "$static"
