"""Teach four symbols from a legend, and count them on a drawing with other sizes, angles and pens.

python examples/count_symbols.py [picture.png]
"""

import sys
from collections import Counter

import numpy as np
from PIL import Image, ImageDraw

import shapeext as sx
from shapeext.plot.canvas import save_figure
from shapeext.plot.detections import plot_detections

# Strokes through complex numbers. A gauge is a piece of a lamp and of a pump, but is not counted in them.
CIRCLE = np.exp(2j * np.pi * np.linspace(0, 1, 60))
SYMBOLS = {
    "gauge": [CIRCLE],
    "lamp": [CIRCLE, np.array([-1, 1]), np.array([-1j, 1j])],
    "pump": [CIRCLE, np.exp(2j * np.pi * np.arange(4) / 3)],
    "valve": [np.array([-1 - 0.6j, 1 + 0.6j, 1 - 0.6j, -1 + 0.6j, -1 - 0.6j])],
}
ON_THE_DRAWING = ["gauge"] * 3 + ["lamp"] * 5 + ["pump"] * 4 + ["valve"] * 8


def draw(size, strokes):
    """Return a picture of (points, width) strokes, drawn large and reduced so that they are smooth."""
    picture = Image.new("L", (4 * size[0], 4 * size[1]), 255)
    for points, width in strokes:
        ImageDraw.Draw(picture).line([(4 * p.real, 4 * p.imag) for p in points], 0, round(4 * width), "curve")
    return picture.reduce(4)


def make_drawing():
    rng = np.random.default_rng(0)
    strokes = [(np.array([0, 700]) + 1j * y, 2) for y in (85, 345)]  # pipes, straight through the symbols
    for place, name in enumerate(rng.permutation(ON_THE_DRAWING)):
        centre = 70 + 140 * (place % 5) + 1j * (70 + 140 * (place // 5))
        turn, width = rng.uniform(30, 48) * np.exp(2j * np.pi * rng.random()), rng.uniform(2, 4)
        strokes += [(centre + turn * points, width) for points in SYMBOLS[name]]
    return draw((700, 560), strokes)


def main(picture="symbols.png"):
    legend = [
        sx.Example(draw((90, 90), [(45 + 45j + 36 * points, 3) for points in strokes]), label=name)
        for name, strokes in SYMBOLS.items()
    ]
    model = sx.train(legend, method="rigid")

    drawing = make_drawing()
    found = model.find(drawing, scale_range=(0.7, 1.5))
    for label, count in sorted(Counter(found.labels).items()):
        print(f"{count:3} x {label}")

    save_figure(plot_detections(drawing, found, contours=model.contours(found)), picture)
    return found


if __name__ == "__main__":
    main(*sys.argv[1:])
