"""Check under qemu-user that the wheels give this x86-64 machine's results on other processors."""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from wheels.common import ROOT, artefact, run, wheel_pattern

# The kernels give the same bits everywhere, but NumPy, BLAS and libm around them do not.
TOLERANCE = 1e-4
MANYLINUX = ["manylinux2014", "manylinux_2_28"]


def install(machine: str, python: list[str], folder: Path) -> Path:
    script = "import platform; print(platform.python_version())"
    version = subprocess.check_output([*python, "-c", script], text=True).strip()
    platforms = [f"--platform={tag}_{machine}" for tag in MANYLINUX]
    target = ["--only-binary=:all:", f"--python-version={version}", "--target", folder / machine]
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile"]
    run(*pip, *platforms, *target, artefact(wheel_pattern(f"linux-{machine}")))
    return folder / machine


def compute(python: list[str], packages: Path) -> dict[str, np.ndarray]:
    saved = packages.with_suffix(".npz")
    variables = os.environ | {"PYTHONPATH": str(packages)}
    for name in ("OPENBLAS_CORETYPE", "SHAPEEXT_SIMD"):  # each processor must choose its own code
        variables.pop(name, None)
    run(*python, "-S", ROOT / "wheels" / "results.py", saved, env=variables)
    with np.load(saved) as arrays:
        return dict(arrays)


def compare(found: dict[str, np.ndarray], native: dict[str, np.ndarray], instruction_set: str) -> None:
    np.testing.assert_equal(found.pop("instruction_set").item(), instruction_set)
    unequal = [name for name in found if not np.array_equal(found[name], native[name])]
    print(f"{instruction_set}: {len(found) - len(unequal)} of {len(found)} arrays are bit-identical")
    for name in unequal:
        np.testing.assert_allclose(found[name], native[name], rtol=0, atol=TOLERANCE, err_msg=name)
        print(f"  {name} differs by at most {abs(found[name] - native[name]).max():.1e}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m wheels.emulate", description=__doc__)
    parser.add_argument("--arm-python", metavar="PATH", help="an aarch64 Python; by default only x86-64 runs")
    parser.add_argument("--arm-libraries", default="/usr/aarch64-linux-gnu", metavar="FOLDER")
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        packages = install("x86_64", [sys.executable], Path(folder))
        native = compute([sys.executable], packages)
        compare(compute(["qemu-x86_64", "-cpu", "Nehalem", sys.executable], packages), native, "baseline")
        if arguments.arm_python:
            arm = ["qemu-aarch64", "-cpu", "neoverse-n1", "-L", arguments.arm_libraries, arguments.arm_python]
            compare(compute(arm, install("aarch64", arm, Path(folder))), native, "neon")


if __name__ == "__main__":
    main()
