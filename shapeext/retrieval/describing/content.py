"""Where an image's content lies, and whether it has any."""

import math
from typing import NamedTuple

import numpy as np

from shapeext.core.scale_space import Grid, ScaleSpace
from shapeext.retrieval.describing._content import slope_moments

_SMALLEST_SIDE = 8
_FAINT = 0.025  # of full scale
_SAMPLES = 64  # across an image, to find its content
_SAMPLES_PER_RADIUS = 26  # the same, for content that fills the image
_POLE = 0.17  # of Deriche's filter: a blur of about one sample
_LONGEST = 3.0  # past this ratio of its axes, content is not squeezed any further


class Ellipse(NamedTuple):
    """The unit circle under ``centre + radius * shape @ point``; `shape` is symmetric and keeps areas."""

    centre: np.ndarray
    radius: float
    shape: np.ndarray


def is_blank(grey: np.ndarray, space: ScaleSpace) -> bool:
    """Say whether the image is tiny, constant, or nothing but faint noise."""
    if min(grey.shape) < _SMALLEST_SIDE or space.contrast(1) == 0:
        return True
    if space.contrast(1) > 1.5 * space.noise:
        return False
    # A clear shape under heavy noise survives shrinking, where the noise does not.
    if space.contrast(8) > 0.3 * space.contrast(1):
        return False
    full_scale = 255 if grey.dtype == np.uint8 else abs(grey).max()
    return bool(space.contrast(1) * np.ptp(grey) < _FAINT * full_scale)


def content_ellipse(space: ScaleSpace, mask: ScaleSpace | None) -> Ellipse:
    """Return the second-moment ellipse of the pixels that are not flat.

    It follows the content when that is moved, resized, turned or stretched, whatever plain margin it has.
    """
    step = (space.width * space.height) ** 0.5 / _SAMPLES
    rough = _ellipse(space, mask, space.grid(step))
    # What counts as flat depends on the scale, so the second look takes its scale from the content.
    return _ellipse(space, mask, space.grid(max(rough.radius / _SAMPLES_PER_RADIUS, step / 4)))


def _ellipse(space: ScaleSpace, mask: ScaleSpace | None, grid: Grid) -> Ellipse:
    smooth = space.smoothed(grid.widened(1), _POLE)[:, : grid.width + 2]
    # The outermost samples hang over the border.
    side_share = 1 - (grid.width - space.width / grid.step) / 2
    end_share = 1 - (grid.height - space.height / grid.step) / 2
    x, y, xx, xy, yy = slope_moments(
        smooth, None if mask is None else mask.sample(grid), side_share, end_share
    )

    middle, spread, angle = (xx + yy) / 2, math.hypot((xx - yy) / 2, xy), math.atan2(2 * xy, xx - yy)
    short, long = (math.sqrt(2 * max(variance, 1)) for variance in (middle - spread, middle + spread))
    short = max(short, long / _LONGEST)
    radius = (short * long) ** 0.5
    mean, half = (long + short) / (2 * radius), (long - short) / (2 * radius)
    cos, sin = half * math.cos(angle), half * math.sin(angle)
    shape = np.array([[mean + cos, sin], [sin, mean - cos]])
    return Ellipse(grid.to_image(np.array([x, y])), radius * grid.step, shape)
