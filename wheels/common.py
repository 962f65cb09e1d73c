"""Where the artefacts are, and how commands are run."""

import shlex
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DIST = ROOT / "dist"
SDIST = "shapeext-*.tar.gz"


def wheel_pattern(machine: str) -> str:
    return f"shapeext-*-cp311-abi3-*manylinux*_{machine}.whl"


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
