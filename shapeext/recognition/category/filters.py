"""A label's discriminant, turned, stretched and mirrored into the filters that slide over an image."""

import math
from typing import NamedTuple

import numpy as np

from shapeext.recognition.category._channels import CHANNELS, ORIENTATIONS, VIEWS
from shapeext.recognition.category.appearance import Discriminant
from shapeext.recognition.category.channels import RING, SLOPE_X, SLOPE_Y


class Views(NamedTuple):
    """Poses of an object on a grid of square cells, one row each."""

    sides: np.ndarray  # of its box, in cells
    angles: np.ndarray
    mirrored: np.ndarray


class FilterBank:
    """One filter for each of `views`. Filters expect channels less their `mean` in clutter."""

    def __init__(self, discriminant: Discriminant, mean: np.ndarray, views: Views) -> None:
        rows, columns = discriminant.grid
        template = discriminant.weights[0, :-1].reshape(CHANNELS, rows + 2 * RING, columns + 2 * RING)
        self.views, self.mean = views, mean
        self.bias = float(discriminant.weights[0, -1] + template.sum(axis=(1, 2)) @ mean)
        stretches = views.sides / (columns, rows)
        self.reach = math.ceil(np.hypot(*(stretches * template.shape[:0:-1]).T).max() / 2)
        # Along a side of an even number of cells, an object's centre lies between two of them.
        self.offset = np.array([(columns - 1) % 2, (rows - 1) % 2]) / 2
        filters = [self._filter(template, *view) for view in zip(stretches, *views[1:], strict=True)]
        self._groups = []
        for first in range(0, len(filters), VIEWS):
            # Repeats fill the last group, and never win as they come second.
            group = np.stack([filters[min(first + i, len(filters) - 1)] for i in range(VIEWS)], axis=-1)
            taps = np.nonzero(
                group.any(axis=-1) | (np.arange(group[..., 0].size) == 0).reshape(group.shape[:3])
            )
            self._groups.append((taps, np.ascontiguousarray(group[taps], np.float32)))

    def taps(self, plane: int, stride: int) -> list[tuple[np.ndarray, np.ndarray]]:
        """Return the groups that `sliding_peaks` takes, for cells with a margin of `reach` round them."""
        return [
            ((c * plane + y * stride + x).astype(np.int32), weights) for (c, y, x), weights in self._groups
        ]

    def _filter(self, template: np.ndarray, stretch: np.ndarray, angle: float, mirrored: bool) -> np.ndarray:
        """Interpolate the template at each cell's place on the object, and turn its gradients too."""
        x, y = np.arange(-self.reach, self.reach + 1) - self.offset[:, None]
        places = (x + 1j * y[:, None]) * np.exp(-1j * angle)
        along = (-places.real if mirrored else places.real) / stretch[0], places.imag / stretch[1]
        across, down = (
            # Cells that fall mostly outside are left out, which spares the search a ring of small weights.
            np.maximum(1 - abs(place[..., None] - np.arange(count) + (count - 1) / 2), 0)
            * (abs(place) < count / 2 + 0.1)[..., None]
            for place, count in zip(along, template.shape[:0:-1], strict=True)
        )
        weights = np.einsum("cryx,yxr->cyx", np.einsum("crk,yxk->cryx", template, across), down)
        if mirrored:
            weights[:ORIENTATIONS], weights[SLOPE_X] = (
                weights[-np.arange(ORIENTATIONS) % ORIENTATIONS],
                -weights[SLOPE_X],
            )
        whole, part = divmod(angle / math.pi * ORIENTATIONS, 1)
        turned = np.roll(weights[:ORIENTATIONS], int(whole), axis=0)
        weights[:ORIENTATIONS] = (1 - part) * turned + part * np.roll(turned, 1, axis=0)
        slopes = (weights[SLOPE_X] + 1j * weights[SLOPE_Y]) * np.exp(1j * angle)
        weights[SLOPE_X], weights[SLOPE_Y] = slopes.real, slopes.imag
        # Interpolation smooths the weights, and so weakens the response to an object.
        return weights * math.sqrt(np.linalg.norm(template) / (np.linalg.norm(weights) + 1e-20))
