"""What this installation runs on."""

import platform

import numpy as np

import shapeext
from shapeext._kernels import instruction_set, instruction_sets
from shapeext._workers import count_workers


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


def show_config() -> None:
    """Print `get_config`."""
    for name, value in get_config().items():
        print(f"{name}: {value}")
