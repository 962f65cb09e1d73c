"""Where the artefacts are, and how commands are run."""

import platform
import shlex
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DIST = ROOT / "dist"
SDIST = "shapeext-*.tar.gz"
GLIBC, MACOS = "2.17", "11.0"  # the oldest that the wheels run on
NATIVE = f"linux-{platform.machine()}"
# The platform tag of each wheel.
TAGS = {
    "linux-x86_64": f"manylinux_{GLIBC.replace('.', '_')}_x86_64",
    "linux-aarch64": f"manylinux_{GLIBC.replace('.', '_')}_aarch64",
    "windows-x86_64": "win_amd64",
    "macos-aarch64": f"macosx_{MACOS.replace('.', '_')}_arm64",
    "macos-x86_64": f"macosx_{MACOS.replace('.', '_')}_x86_64",
}


def wheel_pattern(target: str) -> str:
    return f"shapeext-*-cp311-abi3-*{TAGS[target]}*.whl"


def artefact(pattern: str) -> Path:
    """Return the one file in dist/ that matches."""
    found = list(DIST.glob(pattern))
    if len(found) != 1:
        raise SystemExit(f"expected one {pattern} in {DIST}, found {len(found)}: run python -m wheels.build")
    return found[0]


def run(*command: str | Path, cwd: Path | None = None, env: dict[str, str] | None = None) -> None:
    """Show a command, run it, and stop if it fails."""
    print("+", shlex.join(map(str, command)), flush=True)
    if status := subprocess.run(command, cwd=cwd, env=env).returncode:
        raise SystemExit(f"{Path(command[0]).name} failed with status {status}")


def windows_python(version: str) -> Path:
    """Return the folder of conda-forge's Python for Windows, which is fetched once."""
    folder = ROOT / "build" / f"windows-{version}"
    if not (folder / "python.exe").exists():
        options = ["--quiet", "--yes", "--platform=win-64", "--override-channels", "--channel=conda-forge"]
        run("micromamba", "create", *options, "--prefix", folder, f"python={version}")
    return folder
