"""What is found at a place depends on its surroundings alone."""

from functools import cache

import numpy as np
import pytest
from skimage import data

import shapeext as sx
from shapeext.core.geometry import box_overlaps

# An image, the method, and the boxes of its examples.
SCENES = {
    "coins": (data.coins, "category", [(305, 15, 365, 73), (21, 30, 68, 78)]),
    "faint coins": (lambda: data.coins() // 4 + 100, "category", [(305, 15, 365, 73), (21, 30, 68, 78)]),
    "camera": (lambda: data.camera()[60:360, 100:450] // 3 + 40, "rigid", [(135, 65, 230, 130)]),
    "badge": (lambda: data.astronaut()[250:, :330], "rigid", [(125, 60, 215, 175)]),
}
SURE = 0.1  # a score this far over the threshold must not fall under it


@cache
def taught(name):
    load, method, boxes = SCENES[name]
    image = load()
    model = sx.train([sx.Example(image, box) for box in boxes], method, workers=1)
    return image, model, model.find(image, min_score=model.threshold - SURE, workers=1)


def surrounded(image, rng):
    """Return the image on a plain border with foreign content beyond, and where its corner lies."""
    (top, _), (left, _) = margins = rng.integers(20, 70, (2, 2))
    framed = np.pad(image, [*margins, (0, 0)][: image.ndim], constant_values=rng.choice([0, 255]))
    shape = (len(framed), 160, *image.shape[2:])
    foreign = [
        rng.integers(0, 256, shape),
        255 * (np.indices(shape)[:2] // 11).sum(axis=0) % 510,
        np.broadcast_to(data.brick()[: shape[0], :160].reshape(*shape[:2], *[1] * (image.ndim - 2)), shape),
    ][rng.integers(3)].astype(np.uint8)
    if rng.random() < 0.5:
        return np.hstack([framed, foreign]), (left, top)
    return np.hstack([foreign, framed]), (left + 160, top)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", SCENES)
def test_borders_and_foreign_content_change_no_detection(name, seed):
    image, model, alone = taught(name)
    scene, corner = surrounded(image, np.random.default_rng([seed, len(name)]))
    found = model.find(scene, min_score=model.threshold - SURE, workers=1)
    boxes = found.boxes - np.tile(corner, 2)
    is_inside = ((boxes[:, :2] > -5) & (boxes[:, 2:] < np.add(image.shape[1::-1], 5))).all(axis=1)
    same = box_overlaps(alone.boxes[:, None], boxes[None]) > 0.7
    was_sure, is_sure = alone.scores > model.threshold + SURE, found.scores > model.threshold + SURE
    assert was_sure.sum() >= len(SCENES[name][2])
    assert (same & (found.scores >= model.threshold))[was_sure].any(axis=1).all()
    assert same[:, is_sure & is_inside].any(axis=0).all()
