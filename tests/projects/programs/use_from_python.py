"""Usage: use_from_python.py LIBRARY FUNCTION. Calls the library through ctypes."""

import ctypes
import os
import signal
import sys
import threading
import warnings

import numpy

ARRAY = numpy.ctypeslib.ndpointer(numpy.float64, flags="C_CONTIGUOUS")


def load(kind):
    library = kind(sys.argv[1])
    library.scale.argtypes = [ARRAY, ctypes.c_int, ctypes.c_double]
    library.enter.argtypes = library.leave.argtypes = [ARRAY, ctypes.c_int]
    library.first_doubled_wrongly.argtypes = [ARRAY, ctypes.c_int]
    library.first_doubled_wrongly.restype = ctypes.c_double
    return library


library = load(ctypes.CDLL)


def right():
    total = 0
    for size in [*range(1, 40), 1 << 20, 1 << 20]:  # NumPy hands out the same storage again
        values = numpy.ones(size)
        library.enter(values, size)
        library.scale(values, size, 3)
        library.leave(values, size)
        values += 1
        library.scale(values, size, 0.5)
        total += values.mean()
    print(total)


def wrong():
    print(library.first_doubled_wrongly(numpy.ones(8), 8))


def threads():
    """Half of them keep the GIL during their calls."""

    def work(library, values):
        for _ in range(200):
            library.scale(values, len(values), -1)

    arrays = [numpy.ones(64) for _ in range(4)]
    pairs = zip([library, load(ctypes.PyDLL)] * 2, arrays, strict=True)
    workers = [threading.Thread(target=work, args=pair) for pair in pairs]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    print(sum(array.sum() for array in arrays))


def fork():
    warnings.simplefilter("ignore")  # NumPy may have threads
    values = numpy.ones(4)
    library.enter(values, 4)
    if os.fork() == 0:
        sys.exit(0)
    status = os.wait()[1]
    library.scale(values, 4, 2)
    library.leave(values, 4)
    print(status, values.sum())


def interrupt():
    library.scale(numpy.ones(4), 4, 2)
    try:
        signal.raise_signal(signal.SIGINT)
    except KeyboardInterrupt:
        print(library.scale(numpy.ones(4), 4, 2))


signal.signal(signal.SIGINT, signal.default_int_handler)
globals()[sys.argv[2]]()
