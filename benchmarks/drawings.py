"""Generated line drawings with known symbols."""

import numpy as np
from PIL import Image, ImageDraw

RADIUS = 36
_FINE = 4  # symbols are drawn this many times larger, then reduced


def _arc(first, last, radius=1.0, x=0.0):
    angles = np.radians(np.linspace(first, last, 48))
    return np.c_[x + radius * np.cos(angles), radius * np.sin(angles)]


_BOX = [(-0.9, -0.6), (0.9, -0.6), (0.9, 0.6), (-0.9, 0.6), (-0.9, -0.6)]
_BOW = [(-1, -0.55), (1, 0.55), (1, -0.55), (-1, 0.55), (-1, -0.55)]
SYMBOLS = {
    "gauge": [_arc(0, 360)],
    "lamp": [_arc(0, 360), [(-0.7, -0.7), (0.7, 0.7)], [(-0.7, 0.7), (0.7, -0.7)]],
    "pump": [_arc(0, 360), [(-0.5, -0.86), (1, 0), (-0.5, 0.86), (-0.5, -0.86)]],
    "valve": [_BOW],
    "control valve": [_BOW, [(0, 0), (0, -0.9)], [(-0.4, -0.9), (0.4, -0.9)]],
    "diode": [[(-0.7, -0.7), (0.7, 0), (-0.7, 0.7), (-0.7, -0.7)], [(0.7, -0.7), (0.7, 0.7)]],
    "resistor": [[(x, 0.4 * (-1) ** i) for i, x in enumerate(np.linspace(-1, 1, 7))]],
    "transformer": [_arc(0, 360, 0.62, -0.38), _arc(0, 360, 0.62, 0.38)],
    "gate": [[(0, -0.8), (-0.9, -0.8), (-0.9, 0.8), (0, 0.8)], _arc(-90, 90, 0.8)],
    "filter": [_BOX, [(-0.9, 0.6), (0, -0.6), (0.9, 0.6)]],
}


def symbol(name, angle=0.0, scale=1.0, stroke=3.0):
    """Return one symbol, black on white, at the centre of a square."""
    side = 2 * round(1.3 * RADIUS * scale)
    picture = Image.new("L", (side * _FINE,) * 2, 255)
    for line in SYMBOLS[name]:
        points = (
            np.array(line) @ (1, 1j) * np.exp(1j * angle) * RADIUS * scale + side / 2 * (1 + 1j)
        ) * _FINE
        ImageDraw.Draw(picture).line([(p.real, p.imag) for p in points], 0, round(stroke * _FINE), "curve")
    return np.asarray(picture.reduce(_FINE))


def drawing(width, height, count, seed=0):
    """Return a drawing, and its symbols' names and centres.

    Symbols have any angle, scales from 0.8 to 1.3 and strokes from 2 to 4 pixels. A line runs through every
    third, and there is lettering between them.
    """
    rng, cell = np.random.default_rng(seed), 160
    cells = rng.permutation(np.mgrid[: width // cell, : height // cell].reshape(2, -1).T) * cell
    centres = cells[:count] + rng.integers(64, cell - 64, (count, 2))
    picture = Image.new("L", (width, height), 255)
    pen = ImageDraw.Draw(picture)
    for x, y in centres[::3] + rng.integers(-20, 20, centres[::3].shape):
        reach = rng.integers(200, 900)
        pen.line([x - reach, y, x + reach, y] if rng.random() < 0.5 else [x, y - reach, x, y + reach], 0, 2)
    for x, y in cells[count : 3 * count]:
        pen.text((x + 20, y + 60), f"{rng.choice(list('PVTQRD'))}-{rng.integers(1000)}", 0, font_size=24)
    image, names = np.array(picture), [list(SYMBOLS)[i % len(SYMBOLS)] for i in range(count)]
    for name, (x, y) in zip(names, centres, strict=True):
        ink = symbol(name, rng.uniform(0, 2 * np.pi), rng.uniform(0.8, 1.3), rng.uniform(2, 4))
        half = len(ink) // 2
        window = image[y - half : y + half, x - half : x + half]
        np.minimum(window, ink, out=window)
    return image, np.array(names), centres - 0.5


def counted_right(found, names, centres):
    """Return how many symbols have exactly one hit, with their name, and how many other hits there are."""
    near = np.linalg.norm(found.positions[:, None] - centres, axis=2) < RADIUS / 3
    right = ((near & (found.labels[:, None] == names)).any(axis=0) & (near.sum(axis=0) == 1)).sum()
    return int(right), int(len(found) - right)
