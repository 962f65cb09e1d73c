"""Build the sdist and, from it, cp311-abi3 manylinux wheels in dist/. Zig is the (cross) compiler."""

import argparse
import os
import sys
import sysconfig
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from wheels.common import DIST, ROOT, SDIST, artefact, run, wheel_pattern

MACHINES = ["x86_64", "aarch64"]
GLIBC = "2.17"


def build_wheel(sdist: Path, machine: str) -> None:
    # The program itself, because an isolated build cannot import the ziglang package.
    compiler = f'"{files("ziglang") / "zig"}" cc -target {machine}-linux-gnu.{GLIBC}'
    variables = os.environ | {
        "CC": compiler,
        "LDSHARED": f"{compiler} -shared -s",
        "CFLAGS": "-DNDEBUG",  # in place of the flags that this Python was built with
        "SHAPEEXT_ABI3": "1",
        "_PYTHON_HOST_PLATFORM": f"linux-{machine}",
        "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]]),  # for patchelf
    }
    with TemporaryDirectory() as folder:
        run(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", folder, sdist, env=variables)
        (wheel,) = Path(folder).glob("*.whl")
        run(sys.executable, "-m", "auditwheel", "repair", "-w", DIST, wheel, env=variables)
    run(sys.executable, "-m", "abi3audit", "--strict", artefact(wheel_pattern(machine)))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m wheels.build", description=__doc__)
    parser.add_argument("--machines", nargs="+", choices=MACHINES, default=MACHINES)
    machines = parser.parse_args().machines
    for stale in DIST.glob("shapeext-*"):
        stale.unlink()
    run(sys.executable, "-m", "build", "--quiet", "--sdist", "--outdir", DIST, ROOT)
    for machine in machines:
        build_wheel(artefact(SDIST), machine)


if __name__ == "__main__":
    main()
