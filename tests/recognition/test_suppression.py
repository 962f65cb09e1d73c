import numpy as np
import pytest

from shapeext.core.geometry import box_areas, box_overlaps, intersections
from shapeext.recognition.suppression import local_maxima


@pytest.mark.parametrize("seed", range(5))
def test_the_grid_gives_what_comparing_every_pair_does(seed):
    random = np.random.default_rng(seed)
    corners = random.uniform(-50, 400, (400, 2))
    boxes = np.c_[
        corners, corners + np.exp(random.normal(3, 1, (400, 1))) * random.uniform(0.7, 1.4, (400, 2))
    ]
    scores, groups, kept = random.random(400), random.integers(2, size=400), []
    for row in np.argsort(-scores):
        overlaps = box_overlaps(boxes[row], boxes[kept])
        covered = intersections(boxes[row], boxes[kept]) / np.minimum(
            box_areas(boxes[row]), box_areas(boxes[kept])
        )
        if not np.where(
            groups[kept] == groups[row], (covered > 0.8) | (overlaps > 0.2), overlaps > 0.4
        ).any():
            kept.append(row)
    assert local_maxima(boxes, scores, groups, covered=0.8, overlap=0.2, between=0.4).tolist() == kept
