"""What the examples' images show beside the objects: their true surroundings, and their true sizes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shapeext.core.geometry import box_areas, box_sides
from shapeext.recognition.category.training.windows import evenly
from shapeext.recognition.examples import Specimen

_CROP = 0.8  # a box that fills this share of its image was cut out, and perhaps resized
# One that fills this share was posed, if the gradients round it are under this share of its own.
_PORTRAIT, _PLAIN = 0.15, 0.3
_SIDE, _RIM = 96, 2  # in samples: so few that soft clutter counts, and a backdrop's grain does not
_MOST_LOOKED_AT = 9
_CROP_SIZES = 0.7  # crops that differ in size may still come from pictures of different resolution


class Framing(NamedTuple):
    """Whether the objects are `isolated` from where they will be sought, and how far their sizes count."""

    isolated: bool
    size_trust: float


def framing(specimens: Sequence[Specimen]) -> Framing:
    """Tell boxes in scenes from crops, and from portraits on a backdrop, as a catalogue has them."""
    share = np.median([box_areas(each.box) / (each.image.width * each.image.height) for each in specimens])
    if share > _CROP:
        longest = box_sides(np.array([each.box for each in specimens])).max(axis=1)
        return Framing(True, _CROP_SIZES if np.ptp(longest) > 1 else 0)
    if share > _PORTRAIT:
        some = [specimens[row] for row in evenly(len(specimens), _MOST_LOOKED_AT)]
        if np.median([_has_backdrop(each) for each in some]) > 0.5:
            return Framing(True, 0)
    return Framing(False, 1)


def _has_backdrop(specimen: Specimen) -> bool:
    image = specimen.image
    grid = image.brightness.grid(max(image.width / _SIDE, image.height / _SIDE, 1))
    planes = np.pad([channel.sample(grid) for channel in image.channels], [(0, 0), (1, 1), (1, 1)], "edge")
    energy = np.square(np.gradient(planes, axis=(1, 2))).sum(axis=(0, 1))[1:-1, 1:-1]
    left, top, right, bottom = np.rint(specimen.box / grid.step + np.array([-1, -1, 1, 1]) * _RIM).astype(int)
    inside = np.zeros(energy.shape, bool)
    inside[max(top, 0) : bottom, max(left, 0) : right] = True
    return bool(inside.all() or energy[~inside].mean() < _PLAIN**2 * energy[inside].mean())
