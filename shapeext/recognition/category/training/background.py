"""Statistics of clutter, which whiten features and templates. scripts/background.py measures them."""

from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shapeext.core.image import PreparedImage
from shapeext.io.preparing import prepare_image


class Background(NamedTuple):
    """Descriptors here are square roots of histograms."""

    descriptor_mean: np.ndarray
    descriptor_covariance: np.ndarray
    cell_mean: np.ndarray
    cell_covariance: np.ndarray  # [row offset, column offset, orientation, orientation], centred
    cell_sample: np.ndarray  # [orientation, row, column]: a mosaic of clutter, less the mean


@cache
def background() -> Background:
    """Return the statistics that ship with the package."""
    with (files(__package__) / "background.npz").open("rb") as file, np.load(file) as arrays:
        return Background(**{name: arrays[name].astype(np.float32) for name in Background._fields})


@cache
def clutter_image() -> PreparedImage:
    """Return a mosaic of photographs, which stands in for the backgrounds that the examples do not show."""
    return prepare_image(Path(__file__).with_name("clutter.jpg"))
