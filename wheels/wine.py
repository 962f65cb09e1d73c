"""Install the Windows wheel in Windows Pythons under Wine, and run the commands and the tests there."""

import argparse
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

from wheels.check import check_cases, check_installed, unpack_without_package, usual_variables
from wheels.common import artefact, run, wheel_pattern, windows_python

WINE = {
    "WINEDEBUG": "-all",
    # Microsoft's C runtime, which comes with this Python, has functions that NumPy needs and Wine's lacks.
    # The rest keeps Wine from offering to download .NET and a browser, and from waiting in its debugger.
    "WINEDLLOVERRIDES": "ucrtbase=n,b;mscoree,mshtml,winedbg.exe=",
    "LC_ALL": "C.UTF-8",  # how Wine spells file names
}
# Wine 8 aborts in CopyFile2 and in WMI queries. Without them, shutil and platform work as in Python 3.11.
STARTUP = "import sys, _winapi; vars(_winapi).pop('CopyFile2', None); sys.modules['_wmi'] = None\n"
# Before Python 3.13, Windows's clock ticks 64 times a second. Wine's is finer, and Dask waits for ever to
# read the same time twice.
COARSE_CLOCK = "import time; time.time = lambda now=time.time: now() // (1 / 64) / 64\n"


def check(version: str, pytest_arguments: list[str], folder: Path) -> None:
    home, tree = shutil.copytree(windows_python(version), folder / "python"), unpack_without_package(folder)
    packages, python = home / "Lib" / "site-packages", ["wine", home / "python.exe"]
    wheel, variables = artefact(wheel_pattern("windows-x86_64")), usual_variables() | WINE
    # Not in the checkout: it links to the root folder, which setuptools would then search for packages.
    variables["WINEPREFIX"] = str(folder / "wine")

    # uv fetches what Windows needs from outside Wine. pip then installs the wheel and its shapeext.exe.
    target = ["--python-platform=windows", f"--python-version={version}", "--target", packages]
    needs = ["pip", "--requirements", tree / "pyproject.toml", "--extra=test"]
    run(sys.executable, "-m", "uv", "pip", "install", "--quiet", "--only-binary=:all:", *target, *needs)
    (packages / "wine.pth").write_text(STARTUP + COARSE_CLOCK * (version in ("3.11", "3.12")))
    try:
        run("wine", "winecfg", "-v", "win10", env=variables)
        run(*python, "-m", "pip", "install", "--no-index", "--no-warn-script-location", wheel, env=variables)
        check_installed(python, pytest_arguments, tree, variables)
    finally:
        subprocess.run(["wineserver", "--kill"], env=variables)  # that of this prefix


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m wheels.wine", description=__doc__)
    parser.add_argument("--pythons", nargs="+", default=["3.11", "3.14"], metavar="VERSION")
    parser.add_argument("pytest_arguments", nargs="*", help="after --; by default every test runs")
    arguments = parser.parse_args()
    # Under Wine 8, Python cannot start if its output is a regular file, as in a logged run.
    relay = subprocess.Popen("cat", stdin=subprocess.PIPE).stdin
    for stream in sys.stdout, sys.stderr:
        os.dup2(relay.fileno(), stream.fileno())
    check_cases(
        {f"Wine, {each}": partial(check, each, arguments.pytest_arguments) for each in arguments.pythons}
    )


if __name__ == "__main__":
    main()
