"""What this installation runs on."""

import platform
from pathlib import Path

import numpy as np

import shapeext
from shapeext._kernels import instruction_set, instruction_sets
from shapeext.core.workers import count_workers


def get_config() -> dict[str, str]:
    """Return the versions, the instruction set in use and the default number of workers."""
    return {
        "shapeext": shapeext.__version__,
        "python": platform.python_version(),
        "numpy": np.__version__,
        "machine": platform.machine(),
        "instruction set": instruction_set(),
        "supported": ", ".join(instruction_sets()),
        "workers": str(count_workers(None)),
    }


def get_include() -> str:
    """Return the folder of shapeext.h, for the `include_dirs` of an extension."""
    return str(Path(__file__).with_name("include"))


def show_config() -> None:
    """Print `get_config`."""
    for name, value in get_config().items():
        print(f"{name}: {value}")
