"""Rigid models of earlier formats."""

from typing import Any

import numpy as np

from shapeext.recognition.rigid.patches import no_patches


def from_format_1(arrays: dict[str, np.ndarray]) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """Return the arrays and parameters of a model that was stored in format 1."""
    return arrays | no_patches(len(arrays["contour_frames"])), {}
