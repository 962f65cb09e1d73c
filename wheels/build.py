"""Build the sdist and, from it, cp311-abi3 wheels in dist/. Zig is the (cross) compiler."""

import argparse
import os
import shutil
import sys
import sysconfig
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from wheels.audit import audit_sdist, audit_wheel
from wheels.common import DIST, GLIBC, MACOS, ROOT, SDIST, TAGS, artefact, run, windows_python

# One tree for all wheels, so that Cython runs once. Zig's cache goes by path, so it is always the same.
SOURCE = ROOT / "build" / "wheel-source"


def toolchain(target: str) -> dict[str, str]:
    """Return the variables that make setuptools build for `target`."""
    system, machine = target.split("-")
    triple, platform = {  # Zig's name and Python's
        "linux": (f"linux-gnu.{GLIBC}", target),
        "macos": (f"macos.{MACOS}", f"macosx-{MACOS}-{machine.replace('aarch64', 'arm64')}"),
        "windows": ("windows-gnu", "win-amd64"),
    }[system]
    compiler = f'"{files("ziglang") / "zig"}" cc -target {machine}-{triple}'
    variables = {
        "CC": compiler,
        "LDSHARED": f"{compiler} -shared -s",
        "CFLAGS": "-DNDEBUG",  # in place of the flags that this Python was built with
        "SHAPEEXT_ABI3": "1",
        "_PYTHON_HOST_PLATFORM": platform,
    }
    if system == "macos":
        variables["LDSHARED"] += " -undefined dynamic_lookup"  # Python's functions are the running program's
    if system == "windows":
        python = windows_python("3.11")
        variables["CFLAGS"] += f' -I"{python / "include"}"'
        variables["LDSHARED"] += f' -L"{python / "libs"}"'
    return variables


def build_wheel(tree: Path, target: str) -> None:
    scripts = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])  # for patchelf
    variables = os.environ | toolchain(target) | {"PATH": scripts}
    build = [sys.executable, "-m", "build", "--quiet", "--no-isolation", "--wheel"]
    with TemporaryDirectory() as folder:
        run(*build, "--outdir", folder, tree, env=variables)
        (wheel,) = Path(folder).glob("*.whl")
        if target.startswith("linux"):
            run(sys.executable, "-m", "auditwheel", "repair", "-w", DIST, wheel, env=variables)
        else:
            shutil.move(wheel, DIST)
    audit_wheel(target, tree)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m wheels.build", description=__doc__)
    parser.add_argument("--targets", nargs="+", choices=TAGS, default=list(TAGS))
    targets = parser.parse_args().targets
    for stale in DIST.glob("shapeext-*"):
        stale.unlink()
    shutil.rmtree(SOURCE, ignore_errors=True)
    run(sys.executable, "-m", "build", "--quiet", "--no-isolation", "--sdist", "--outdir", DIST, ROOT)
    shutil.unpack_archive(artefact(SDIST), SOURCE)
    (tree,) = SOURCE.iterdir()
    audit_sdist(tree)
    for target in targets:
        build_wheel(tree, target)


if __name__ == "__main__":
    main()
