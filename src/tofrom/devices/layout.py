"""Where an emulated device's memory lies. native/common.h has the same numbers."""

from typing import Final

DEVICE_BASE: Final = 0x2100_0000_0000
DEVICE_SPAN: Final = 0x80_0000_0000

# The program cannot touch device addresses. The runtime sees the same bytes this much higher.
WINDOW: Final = 0x400_0000_0000

# In a device's memory file, everything lies at the offset that is its address.
MEMORY_FILE_SIZE: Final = 1 << 47
