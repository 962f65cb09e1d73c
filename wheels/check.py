"""Install shapeext into a new environment, as a user would, and run its commands and the tests there."""

import argparse
import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from wheels.common import NATIVE, ROOT, SDIST, artefact, run, wheel_pattern

SOURCES = ["wheel", "sdist", "git"]
EXTRAS = ["browse", "dask", "sklearn"]  # those for users, whose oldest versions are checked
# Each x86-64 build of the kernels, best first, with the flags that Linux shows when it can run.
CPU_FLAGS = {
    "avx512": {"avx512f", "avx512dq", "avx512bw", "avx512vl"},
    "avx2": {"avx2", "bmi1", "bmi2"},
    "baseline": set(),
}


def best_instruction_set() -> str:
    """Ask the operating system, not shapeext."""
    if platform.machine() == "aarch64":
        return "neon"
    flags = set(Path("/proc/cpuinfo").read_text().split())
    return next(name for name, needed in CPU_FLAGS.items() if needed <= flags)


def location(source: str) -> str | Path:
    if source == "git":
        return f"git+{ROOT.as_uri()}"
    return artefact(SDIST if source == "sdist" else wheel_pattern(NATIVE))


def oldest_versions(python: Path, folder: Path) -> Path:
    """Pin each declared dependency at the lowest version that has a wheel for this Python."""
    pins = folder / "oldest.txt"
    options = ["--resolution=lowest-direct", "--only-binary=:all:", *(f"--extra={name}" for name in EXTRAS)]
    uv = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", "--python", python]
    run(*uv, *options, "--no-annotate", "--output-file", pins, ROOT / "pyproject.toml")
    return pins


def unpack_without_package(folder: Path) -> Path:
    """Return the sdist's tests and examples, where only the installed package can be imported."""
    shutil.unpack_archive(artefact(SDIST), folder)
    (tree,) = folder.glob("shapeext-*")
    (tree / "shapeext" / "__init__.py").unlink()  # the other files stay, for the links in the docs
    return tree


def usual_variables() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "SHAPEEXT_SIMD")}


def check_installed(
    python: list[str | Path], pytest_arguments: list[str], tree: Path, variables: dict[str, str]
) -> None:
    show_config = [*python, "-c", "import shapeext; shapeext.show_config()"]
    config = subprocess.check_output(show_config, cwd=tree, env=variables, text=True)
    if f"instruction set: {best_instruction_set()}\n" not in config:
        raise SystemExit(f"expected the {best_instruction_set()} kernels, but got:\n{config}")
    run(*python, "-m", "wheels.commands", cwd=tree, env=variables)
    run(*python, "-m", "pytest", *pytest_arguments, cwd=tree, env=variables)


def check(interpreter: str, source: str, versions: str, pytest_arguments: list[str], folder: Path) -> None:
    scripts = folder / "venv" / "bin"
    python, tree = scripts / "python", unpack_without_package(folder)
    usual = usual_variables()
    bare = usual | {"PATH": str(scripts)}  # no compiler
    install = [python, "-m", "pip", "install", "--quiet", "--no-compile"]

    run(interpreter, "-m", "venv", scripts.parent)
    pins = ["--constraint", oldest_versions(python, folder)] if versions == "oldest" else []
    run(*install, *pins, location(source), cwd=tree, env=bare if source == "wheel" else usual)
    run(*install, *pins, "shapeext[test]", cwd=tree, env=bare)  # installed by now: adds only the extra
    run(python, "-m", "pip", "freeze", cwd=tree, env=bare)
    check_installed([python], pytest_arguments, tree, bare)

    example = tree / "examples" / "extension"
    run(*install, "setuptools>=77", "Cython>=3.1", cwd=tree, env=usual)
    run(*install, "--no-build-isolation", example, cwd=tree, env=usual)
    run(python, "-m", "pytest", "-q", cwd=example, env=bare)


def check_cases(cases: dict[str, Callable[[Path], None]]) -> None:
    """Give each case a new folder, and go on after one that fails."""
    outcomes = {}
    for name, case in cases.items():
        with TemporaryDirectory() as folder:
            try:
                case(Path(folder))
                outcomes[name] = "passed"
            except SystemExit as failure:
                outcomes[name] = str(failure)
    for name, outcome in outcomes.items():
        print(f"{name}: {outcome}")
    sys.exit(set(outcomes.values()) != {"passed"})


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m wheels.check", description=__doc__)
    parser.add_argument("--pythons", nargs="+", default=[sys.executable], metavar="PATH")
    parser.add_argument("--sources", nargs="+", choices=SOURCES, default=["wheel"], help="git takes HEAD")
    parser.add_argument("--versions", nargs="+", choices=["oldest", "newest"], default=["newest"])
    parser.add_argument("pytest_arguments", nargs="*", help="after --; by default every test runs")
    arguments = parser.parse_args()
    cases = product(arguments.pythons, arguments.sources, arguments.versions)
    check_cases({", ".join(case): partial(check, *case, arguments.pytest_arguments) for case in cases})


if __name__ == "__main__":
    main()
