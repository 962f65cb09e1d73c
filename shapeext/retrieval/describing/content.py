"""Where an image's content lies, and whether it has any."""

from typing import NamedTuple

import numpy as np

from shapeext.core.scale_space import Grid, ScaleSpace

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
    across, down = smooth[1:-1, 2:] - smooth[1:-1, :-2], smooth[2:, 1:-1] - smooth[:-2, 1:-1]
    slopes = np.sqrt(across * across + down * down, dtype=float) + 1e-9
    if mask is not None:
        slopes *= mask.sample(grid) + 1e-9
    # Saturating makes faint texture count nearly as much as a strong edge.
    weights = slopes / (slopes + 0.25 * (slopes * slopes).sum() / slopes.sum())
    # The outermost samples hang over the border.
    weights[:, [0, -1]] *= 1 - (grid.width - space.width / grid.step) / 2
    weights[[0, -1]] *= 1 - (grid.height - space.height / grid.step) / 2
    weights /= weights.sum()

    by_column, by_row = weights.sum(axis=0), weights.sum(axis=1)
    x, y = np.arange(grid.width, dtype=float), np.arange(grid.height, dtype=float)
    centre = np.array([by_column @ x, by_row @ y])
    x, y = x - centre[0], y - centre[1]
    mixed = y @ weights @ x
    variances, directions = np.linalg.eigh([[by_column @ x**2, mixed], [mixed, by_row @ y**2]])
    short, long = np.sqrt(2 * np.maximum(variances, 1))
    short = max(short, long / _LONGEST)
    radius = (short * long) ** 0.5
    shape = directions * (short, long) @ directions.T / radius
    return Ellipse(grid.to_image(centre), radius * grid.step, shape)
