"""Makes each build that many tests would repeat only once in a test run. See warm_start.py."""

import hashlib
import os
import shutil
from pathlib import Path

from tofrom.toolchain import build, link
from tofrom.toolchain.nvptx import image

FOLDER_VARIABLE = "TEST_BUILDS"
REPOSITORY = Path(__file__).resolve().parents[1]


def _once(key, output, make):
    """A build that prints a warning is not kept, since a test may look for it."""
    if FOLDER_VARIABLE not in os.environ:
        make()
        return
    kept = Path(os.environ[FOLDER_VARIABLE], hashlib.sha256(repr(key).encode()).hexdigest())
    if kept.exists():
        shutil.copy(kept, output)
        return
    printed = os.fstat(2).st_size
    make()
    if os.fstat(2).st_size == printed:
        os.replace(shutil.copy(output, f"{kept}.{os.getpid()}"), kept)


def install():
    build_program, compile_paths = build.build_program, link._compile
    compile_runtime = image._compile_runtime

    def program(source, output, flags, *, check):
        def make():
            build_program(source, output, flags, check=check)

        # Only the repository's own sources stay the same during a run.
        if source.is_absolute() and source.is_relative_to(REPOSITORY):
            settings = [os.environ.get(name) for name in ("TOFROM_LLVM", "TOFROM_OPTIONS")]
            _once((source, flags, check, settings), output, make)
        else:
            make()

    def paths(source, llvm, scratch):
        output = os.path.join(scratch, "tofrom-paths.o")
        _once((source, llvm.clang), output, lambda: compile_paths(source, llvm, scratch))
        return output

    def runtime(llvm, target, output):
        _once((llvm.clang, target.name), output, lambda: compile_runtime(llvm, target, output))

    build.build_program, link._compile, image._compile_runtime = program, paths, runtime
