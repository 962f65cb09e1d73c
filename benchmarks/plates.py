"""A generated flat part with known dimensions, photographed with noise, blur and uneven light."""

import numpy as np
from scipy import ndimage

import shapeext as sx

LENGTH, WIDTH, BORE, PIN, SLOT = 120.0, 70.6, 30.4, 12.7, 9.3
BORE_CENTRE, PIN_CENTRE = (-25.0, 0.0), (38.0, -16.0)
SIDE = 176  # of a picture; the part's own origin is in its middle
MIDDLE = (SIDE - 1) / 2
BOX = (18, 42, 158, 134)
_FINE = 4


def depth(x, y):
    """Return how far inside the part each point is, in its own frame."""
    outline = np.minimum(LENGTH / 2 - abs(x), WIDTH / 2 - abs(y))
    chamfer = (x + y + 80) / np.sqrt(2)
    bore, pin = (np.hypot(x - u, y - v) - d / 2 for (u, v), d in ((BORE_CENTRE, BORE), (PIN_CENTRE, PIN)))
    slot = np.maximum(abs(x - 20) - SLOT / 2, 5 - y)
    return np.minimum.reduce([outline, chamfer, bore, pin, slot])


def point_on_outline(rng, inset=0.0):
    """Return a random point that far inside the contour, in the part's own frame."""
    points = rng.uniform(-1, 1, (20_000, 2)) * (LENGTH / 2 + 1, WIDTH / 2 + 1)
    return points[np.argmax(abs(depth(*points.T) - inset) < 0.1)]


def place(points, angle=0.0, shift=(0, 0), scale=1.0):
    """Return where points of the part's own frame are in its picture."""
    cos, sin = scale * np.cos(angle), scale * np.sin(angle)
    return np.asarray(points) @ [[cos, sin], [-sin, cos]] + MIDDLE + shift


def cover(angle=0.0, shift=(0, 0), scale=1.0, chips=(), burrs=(), swell=0.0, bend=0.0):
    """Return the share of each pixel that the part covers. Chips and burrs are discs: x, y, diameter."""
    v, u = (np.mgrid[: SIDE * _FINE, : SIDE * _FINE].astype(np.float32) + 0.5) / _FINE - 0.5 - MIDDLE
    u, v, cos, sin = (
        (u - float(shift[0])) / scale,
        (v - float(shift[1])) / scale,
        float(np.cos(angle)),
        float(np.sin(angle)),
    )
    x, y = cos * u + sin * v, cos * v - sin * u
    x, y = (x + bend * np.sin(y / 22), y + bend * np.sin(x / 25)) if bend else (x, y)
    inside = depth(x, y) + swell
    for a, b, diameter in chips:
        inside = np.minimum(inside, np.hypot(x - a, y - b) - diameter / 2)
    for a, b, diameter in burrs:
        inside = np.maximum(inside, diameter / 2 - np.hypot(x - a, y - b))
    return (0.5 + inside * scale * _FINE).clip(0, 1).reshape(SIDE, _FINE, SIDE, _FINE).mean(axis=(1, 3))


def photograph(covered, rng=None, blur=0.0, noise=0.0, uneven=0.0, tones=(60, 180)):
    """Return bytes. The light slopes and bulges by up to `uneven` of its level."""
    image = ndimage.gaussian_filter(tones[0] + (tones[1] - tones[0]) * covered, blur)
    if uneven:
        y, x = (np.indices(image.shape) - MIDDLE) / MIDDLE
        a, b, bulge, exposure = rng.uniform(-uneven, uneven, 4)
        image = image * (1 + a * x + b * y - abs(bulge) * (x * x + y * y) / 2) * (1 + exposure / 2)
    if noise:
        image = image + rng.normal(0, noise, image.shape)
    return np.rint(image).clip(0, 255).astype(np.uint8)


def gauges():
    """Return gauges, placed to the nearest pixel on the upright part, with the true value of each."""

    def at(x, y):
        return tuple(np.rint(place((x, y))))

    return {
        sx.WidthGauge("length", at(-60, 5), at(60, 5), breadth=40): LENGTH,
        sx.WidthGauge("width", at(-15, -35), at(-15, 35), breadth=40): WIDTH,
        sx.WidthGauge("slot", at(15.4, 20), at(24.6, 20), breadth=20): SLOT,
        sx.CircleGauge("bore", at(*BORE_CENTRE), 30): BORE,
        sx.CircleGauge("pin", at(*PIN_CENTRE), 13): PIN,
    }
