"""Pack tofrom, the GPU tests and the benchmark for a machine with only a driver and Python."""

import argparse
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from pathlib import Path

from elftools.elf.elffile import ELFFile
from prepare import add_options, prepare

ROOT = Path(__file__).resolve().parents[2]
NAME = "tofrom-gpu"
MOST_MEBIBYTES = 60
SOURCES = ["benchmarks/gpu", "tests/cuda", "tests/programs", "tests/warm_start.py"]
FOR_BUILDING_ONLY = ("py-rattler", "nvidia-nvvm")
START = """\
import os
import sys

here = os.path.dirname(os.path.abspath(__file__))
if sys.version_info[:2] != {version}:
    sys.exit("this bundle needs Python %d.%d" % {version})
os.environ["PYTHONPATH"] = here + "/packages"
command = [sys.executable, here + "/benchmarks/gpu/run.py", here + "/built", *sys.argv[1:]]
os.execv(sys.executable, command + ["--peer", here + "/peer"] * os.path.isdir(here + "/peer"))
"""


def install_packages(python: str, folder: Path, scratch: Path) -> None:
    """From a source archive, so that nothing built for another Python comes along."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = project["dependencies"] + project["optional-dependencies"]["cuda"]
    wanted = [each for each in wanted if not each.startswith(FOR_BUILDING_ONLY)]
    build = [sys.executable, "-m", "build", "--sdist", "--outdir", scratch, ROOT]
    subprocess.run(build, check=True, stdout=subprocess.DEVNULL)
    pip = [python, "-m", "pip", "install", "-q", "--disable-pip-version-check", "--target", folder]
    subprocess.run([*pip, "--no-deps", *scratch.glob("*.tar.gz")], check=True)
    subprocess.run([*pip, *wanted], check=True)


def copy_peer(peer: Path, folder: Path) -> None:
    """With the libraries that it names, wherever they lie on its own search path."""
    folder.mkdir()
    for library in peer.glob("libomptarget.so.*"):
        shutil.copy(library, folder)
        with library.open("rb") as file:
            tags = list(ELFFile(file).get_section_by_name(".dynamic").iter_tags())
        paths = ":".join(getattr(tag, "rpath", getattr(tag, "runpath", "")) for tag in tags)
        for path in filter(None, paths.replace("$ORIGIN", str(peer)).split(":")):
            for tag in tags:
                if hasattr(tag, "needed") and Path(path, tag.needed).exists():
                    shutil.copy(Path(path, tag.needed), folder)


def version_of(python: str) -> str:
    command = [python, "-c", "import pip, sys; print(tuple(sys.version_info[:2]))"]
    try:
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        sys.exit(f"{python} is missing or has no pip; name another with --python")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path, help=f"such as build/{NAME}.tar.xz")
    parser.add_argument("--python", default="python3.12", help="of the GPU machine's release")
    add_options(parser)
    options = parser.parse_args()
    version = version_of(options.python)
    options.archive.parent.mkdir(parents=True, exist_ok=True)

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, NAME)
        print("Building the programs", flush=True)
        prepare(folder / "built", options.arch, options.peer)
        print(f"Building tofrom for {options.python}", flush=True)
        install_packages(options.python, folder / "packages", Path(scratch))
        if options.peer:
            copy_peer(options.peer, folder / "peer")
        (folder / "__main__.py").write_text(START.format(version=version))
        print("Packing", flush=True)
        with tarfile.open(options.archive, "w:xz") as archive:
            archive.add(folder, NAME)
            for source in SOURCES:
                archive.add(ROOT / source, f"{NAME}/{source}")

    size = options.archive.stat().st_size / (1 << 20)
    print(f"{options.archive} has {size:.0f} MiB. Unpack it, and run `python3 {NAME}`.")
    if size > MOST_MEBIBYTES:
        sys.exit(f"That is over the limit of {MOST_MEBIBYTES} MiB.")


if __name__ == "__main__":
    main()
