import runpy
from pathlib import Path

import numpy as np
import pytest

import shapeext as sx

EXAMPLES = Path(__file__).parents[1] / "examples"


def test_locate_parts(tmp_path):
    example = runpy.run_path(str(EXAMPLES / "locate_parts.py"))
    found = example["main"](tmp_path / "parts.png")
    poses = np.c_[found.positions, np.degrees(found.angles), found.scales][np.argsort(found.positions[:, 0])]
    assert poses == pytest.approx(np.array(example["COPIES"])[:, :4], abs=0.2)
    assert sx.read_image(tmp_path / "parts.png").std() > 0


def test_count_symbols(tmp_path):
    example = runpy.run_path(str(EXAMPLES / "count_symbols.py"))
    assert sorted(example["main"](tmp_path / "symbols.png").labels) == example["ON_THE_DRAWING"]
