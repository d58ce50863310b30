"""The C side of tofrom, and where its built files lie."""

import os

LIBRARY_DIRECTORY = os.path.join(os.path.dirname(os.path.abspath(__file__)), "lib")
RUNTIME_LIBRARY = os.path.join(LIBRARY_DIRECTORY, "libtofrom.so")
DEVICE_PROGRAM = os.path.join(LIBRARY_DIRECTORY, "tofrom-device")
