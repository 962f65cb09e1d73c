"""Images whose right answers are known."""

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

import shapeext as sx


def disc(side, centre, radius, stroke=None):
    y, x = np.mgrid[:side, :side]
    outside = np.hypot(x - centre[0], y - centre[1]) - radius
    return np.clip(0.5 - (outside if stroke is None else abs(outside) - stroke / 2), 0, 1)


def blobs(shape, seed=0, sigma=2.5):
    field = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), sigma)
    return (field - field.min()) / np.ptp(field)


def _ellipse(x, y, rx, ry):
    return (x + 1j * y) + np.array(
        [rx * np.cos(t) + 1j * ry * np.sin(t) for t in np.linspace(0, 2 * np.pi, 40)]
    )


def _polygon(*numbers):
    return np.array(numbers[::2]) + 1j * np.array(numbers[1::2])


# Filled outlines, about 100 units long.
KINDS = {
    "duck": [_ellipse(-8, 10, 40, 22), _ellipse(25, -25, 16, 15), _polygon(36, -30, 54, -22, 36, -18),
             _polygon(12, -20, 30, -15, 28, 8, 5, 0), _polygon(-55, -18, -30, 0, -44, 14)],
    "truck": [_polygon(-55, -28, 15, -28, 15, -12, 38, -12, 55, 4, 55, 18, -55, 18),
              _ellipse(-32, 20, 13, 13), _ellipse(32, 20, 13, 13)],
    "key": [_ellipse(-55, 0, 17, 13),
            _polygon(-45, -4, 75, -4, 75, 13, 64, 13, 64, 4, 52, 4, 52, 13, 42, 13, 42, 4, -45, 4)],
}  # fmt: skip


def scene(objects, shape=(300, 400), seed=0, contrast=90):
    """Draw each (kind, x, y, scale[, angle[, mirrored]]), slightly deformed, on soft clutter.

    Returns the uint8 image and the objects' boxes.
    """
    random = np.random.default_rng(seed)
    clutter = 110 + contrast * blobs(shape, seed, 4) + random.normal(0, 2, shape)
    picture = Image.fromarray(clutter.astype(np.uint8)).resize((2 * shape[1], 2 * shape[0]))
    boxes = []
    for kind, x, y, scale, *pose in objects:
        angle, mirrored = (*pose, 0, 0)[:2]
        outlines = [part * random.normal(1, 0.03) + complex(*random.normal(0, 1, 2)) for part in KINDS[kind]]
        outlines = [
            (-part.conj() if mirrored else part) * scale * np.exp(1j * angle) + complex(x, y)
            for part in outlines
        ]
        grey = int(random.integers(20, 60))
        for part in outlines:
            ImageDraw.Draw(picture).polygon([(2 * point.real, 2 * point.imag) for point in part], grey)
        points = np.concatenate(outlines)
        boxes.append([points.real.min(), points.imag.min(), points.real.max(), points.imag.max()])
    return np.asarray(picture.reduce(2)), np.reshape(boxes, (-1, 4))


def examples(kind, count=3, mirrored=False):
    drawn = [scene([(kind, 120, 90, 1.2, 0, mirrored)], (180, 240), 100 + seed) for seed in range(count)]
    return [sx.Example(image, boxes[0], label=kind) for image, boxes in drawn]
