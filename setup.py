"""Builds the C side, and compiles the modules on a directive's path with mypyc."""

import os
import runpy
import shlex
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from setuptools import Distribution, Extension, setup
from setuptools.command.build_ext import build_ext

PACKAGE = Path("src/tofrom")
NATIVE = PACKAGE / "native"
PROGRAM_SOURCES = ("bridge.c", "main.c", "stand_in.c")
LLVM_RELEASES = range(19, 24)
LAYOUT = runpy.run_path(str(NATIVE / "layout.py"))

COMPILED = {
    "native": "access calls journal layout memory shadow waiting",
    "mapping": "attach claims counts enter entries flang items leave lists plan ranges resolve "
    "storage table update",
    "abi": "arguments components derived_types descriptors flang maps marks names objects "
    "openacc openacc_kernels sites updates",
    "devices": "arena channels device emulated memory served unified",
    "devices/cuda": "cache device driver geometry images kernels pool streams",
    "events": "environment stream",
    "runtime": "constructs launches state steps storage",
    "runtime/openacc": "data directives queues sites state",
    "check": "checker lifetimes lost_writes overflow records states twins",
    "races": "constructs kernels ordering pending table uses watches",
}

# For our own CI. A user's newer compiler may have warnings that we have never seen.
IS_STRICT = bool(os.environ.get("TOFROM_WERROR"))
C_FLAGS = [
    *("-std=gnu11", "-O3", "-fPIC", "-fvisibility=hidden", "-fno-plt", "-D_GNU_SOURCE", "-pthread"),
    *("-Wall", "-Wextra", *["-Werror"] * IS_STRICT),
    f"-I{NATIVE}",
    '-DPYTHON_VERSION="{}.{}"'.format(*sys.version_info),
]


def cc(*arguments: object) -> None:
    compiler = shlex.split(os.environ.get("CC", "cc"))
    if subprocess.run([*compiler, *C_FLAGS, *map(str, arguments)]).returncode:
        sys.exit("tofrom's C code did not build")


def build_native(output: Path, scratch: Path) -> None:
    include = Path(sysconfig.get_paths()["include"])
    if not (include / "Python.h").exists():
        sys.exit("Python's headers are missing; on Debian, install python3-dev")
    output.mkdir(parents=True, exist_ok=True)
    scratch.mkdir(parents=True, exist_ok=True)
    writers = runpy.run_path(str(NATIVE / "header.py"))
    (output / "layout.h").write_text(writers["c_header"](LAYOUT))
    mpi_routines = runpy.run_path(str(NATIVE / "mpi_routines.py"))
    (output / "mpi_routines.h").write_text(writers["mpi_header"](mpi_routines))
    sources = [path for path in sorted(NATIVE.rglob("*.c")) if path.name not in PROGRAM_SOURCES]
    objects = [scratch / f"{path.parent.name}-{path.stem}.o" for path in sources]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(
            pool.map(lambda source, to: cc("-c", f"-I{output}", source, "-o", to), sources, objects)
        )

    def link(name: str, *arguments: object) -> None:
        # A program that is running keeps the old file.
        cc(f"-I{output}", *arguments, "-o", output / f"{name}.new")
        os.replace(output / f"{name}.new", output / name)

    link("libtofrom.so", "-shared", *objects, "-Wl,-soname,libtofrom.so,-z,nodelete", "-ldl")
    ours = ("-Wl,--no-as-needed,-rpath,$ORIGIN", f"-L{output}", "-ltofrom")
    link("bridge.so", "-shared", NATIVE / "host/bridge.c", f"-I{include}", *ours, "-lm")
    placement = (
        f"-Wl,-Ttext-segment={LAYOUT['DEVICE_PROGRAM_ADDRESS']:#x},--export-dynamic,--wrap=main"
    )
    link("tofrom-device", "-pie", NATIVE / "device/main.c", placement, *ours)
    for release in LLVM_RELEASES:
        name = f"libomptarget.so.{release}.1"
        versions = f"-Wl,-soname,{name},--version-script={NATIVE / 'host/stand_in.map'}"
        link(name, "-shared", "-fvisibility=default", NATIVE / "host/stand_in.c", versions, *ours)


class BuildWithNative(build_ext):
    def build_extensions(self) -> None:
        """The modules need only the C library, so a wheel must not name this Python's folders."""
        linker = self.compiler.linker_so
        self.compiler.linker_so = [word for word in linker if not word.startswith("-Wl,-rpath")]
        super().build_extensions()

    def run(self) -> None:
        in_place = self.inplace or self.editable_mode
        # In a user's debugger, our own functions would only be in the way.
        C_FLAGS.append("-g" if in_place else "-s")
        super().run()
        package = PACKAGE if in_place else Path(self.build_lib, "tofrom")
        build_native(package / "native" / "lib", Path(self.build_temp, "native"))


class PlatformDistribution(Distribution):
    def has_ext_modules(self) -> bool:
        return True


def compiled_modules() -> list[Extension]:
    if os.environ.get("TOFROM_INTERPRETED"):
        return []
    from mypyc.build import mypycify

    paths = [
        str(PACKAGE / package / f"{module}.py")
        for package, modules in COMPILED.items()
        for module in modules.split()
    ]
    extensions = mypycify(
        ["--config-file=", "--follow-imports=silent", "--ignore-missing-imports", *paths],
        group_name="tofrom.compiled",
        debug_level="0",
    )
    for extension in extensions:
        flags = [flag for flag in extension.extra_compile_args if IS_STRICT or flag != "-Werror"]
        # These let the compiler inline and call directly within the library.
        extension.extra_compile_args = [*flags, "-fvisibility=hidden", "-fno-plt"]
        extension.extra_compile_args += ["-include", str(NATIVE / "host/numbers.h")]
    return extensions


setup(
    cmdclass={"build_ext": BuildWithNative},
    distclass=PlatformDistribution,
    ext_modules=compiled_modules(),
)
