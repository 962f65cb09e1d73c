"""Evidence for moulded, curved or printed parts, whose soft edges wander from one piece to the next."""

from typing import NamedTuple

import numpy as np

from shapeext.core.scale_space import ScaleSpace
from shapeext.recognition.rigid._sampling import LATTICE, lattice_slopes
from shapeext.recognition.rigid.contour import Contour, Crop
from shapeext.recognition.rigid.poses import onto_grid, pose_transforms
from shapeext.recognition.rigid.proposals import VOTING_RADIUS
from shapeext.recognition.rigid.scoring import beyond
from shapeext.recognition.rigid.tiles import Window

_TONE_WIDTH = 0.1  # of the difference between the dark and the light tone
_CHANCE = 0.4  # about what the best of many poses reaches in a photograph


class Shading(NamedTuple):
    """Which way an example's brightness rises, all over its box.

    Attributes
    ----------
    lattice : (2, 3) float
        From the lattice's column and row to the unit contour's frame.
    slopes : (LATTICE, LATTICE, 2) float32
        Unit gradients less their mean, over their number. All 0 for an example of two tones, such as a
        silhouette or a drawing: its contour says everything, and more exactly.
    """

    lattice: np.ndarray
    slopes: np.ndarray

    def scores(self, window: Window, level: int, poses: np.ndarray, polarity: bool) -> np.ndarray:
        """Return the share of the part, beyond chance, that is shaded as the example is."""
        transforms = pose_transforms(poses) @ np.r_[self.lattice, [[0, 0, 1]]]
        slopes = lattice_slopes(window.plane(level), onto_grid(window.grid(level), transforms))
        moments = self.slopes.reshape(-1, 2).T @ slopes.reshape(len(poses), LATTICE**2, 2)
        (xx, xy), (yx, yy) = moments.astype(float).transpose(1, 2, 0)
        # The geometric mean over two directions gives stripes nothing.
        share = 2 * np.sqrt(np.maximum(xx * yy - (xy + yx) ** 2 / 4, 0)) * ((xx > 0) | (not polarity))
        return beyond(share, _CHANCE)


def learn_shading(crop: Crop, contour: Contour) -> Shading:
    """Sample an example at the resolution on which poses are proposed."""
    pace = (crop.box[2:] - crop.box[:2]) / (LATTICE + 2)
    first = crop.box[:2] - 0.5 + 1.5 * pace
    places = first + np.indices((LATTICE, LATTICE)).T * pace
    x, y = np.rint(places).clip(0, np.subtract(crop.grey.shape[::-1], 1)).astype(int).transpose(2, 0, 1)
    inside = np.ones(x.shape, bool) if crop.mask is None else crop.mask[y, x]
    slopes = np.zeros((LATTICE, LATTICE, 2), np.float32)
    if inside.mean() > 0.25 and not _has_two_tones(crop.grey[y, x][inside]):
        space = ScaleSpace(crop.grey)
        grid = space.grid(max(contour.radius / VOTING_RADIUS, 1))
        lattice = onto_grid(grid, np.c_[np.diag(pace), first][None])
        found = lattice_slopes(space.sample(grid), lattice)[0, inside]
        slopes[inside] = (found - found.mean(axis=0)) / len(found)
    return Shading(np.c_[np.diag(pace), first + crop.corner - contour.centre] / contour.radius, slopes)


def _has_two_tones(values: np.ndarray) -> bool:
    """Return whether most values are near one dark or one light tone."""
    values = values.astype(float)
    is_light = values > np.quantile(values, (0.01, 0.99)).mean()
    if not is_light.any():
        return True
    dark, light = np.median(values[~is_light]), np.median(values[is_light])
    return bool(np.median(abs(values - np.where(is_light, light, dark))) < _TONE_WIDTH * (light - dark))
