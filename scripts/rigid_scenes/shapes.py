"""Random silhouettes, glyphs and line symbols, as opacities of sprites."""

import string

import numpy as np
from PIL import Image, ImageDraw

from scripts.rigid_scenes.canvas import REACH, SIDE, font, word

# Arrows, operators, technical signs, geometric shapes, miscellaneous symbols and dingbats.
_SIGNS = [*range(0x2190, 0x21FF), *range(0x2200, 0x22C0), *range(0x25A0, 0x25FF), *range(0x2600, 0x269C)]
_SIGNS += 2 * [*range(0x2600, 0x269C), *range(0x270C, 0x2727), *range(0x2729, 0x274B), *range(0x2798, 0x27AF)]


def _arc(first=0, last=360, radius=1.0, at=0):
    return at + radius * np.exp(1j * np.radians(np.linspace(first, last, 40)))


def _ring(*points):
    return np.array([*points, points[0]], complex)


def _box(width, height, at=0):
    return at + _ring(*(np.array([-1, 1, 1, -1]) * width + 1j * np.array([-1, -1, 1, 1]) * height))


def _pixels(points):
    return [(SIDE / 2 + REACH * point.real, SIDE / 2 + REACH * point.imag) for point in points]


def _fitted(cover):
    cover = cover.crop(cover.getbbox())
    size = [max(round(side * 2 * REACH / max(cover.size)), 1) for side in cover.size]
    sprite = Image.new("L", (SIDE, SIDE))
    sprite.paste(cover.resize(size, Image.Resampling.BILINEAR), [(SIDE - side) // 2 for side in size])
    return sprite


def lettering(text, name):
    cover = Image.new("L", (200 * len(text) + 100, 300))
    ImageDraw.Draw(cover).text((40, 30), text, 255, font(name, 160))
    return _fitted(cover)


def glyph(rng):
    while True:
        cover = lettering(chr(rng.choice(_SIGNS)), rng.choice(["DejaVuSans", "DejaVuSans-Bold"]))
        left, top, right, bottom = cover.getbbox()
        if min(right - left, bottom - top) > 0.7 * REACH:
            return cover


def blob(rng):
    cover = Image.new("L", (SIDE, SIDE))
    circle = _arc()
    waves = sum(rng.normal(0, 0.12 / k) * (circle**k * np.exp(6j * rng.random())).real for k in range(2, 5))
    points = circle * (1 + waves * rng.random())
    ImageDraw.Draw(cover).polygon(_pixels(0.8 * (points.real + 1j * rng.uniform(0.6, 1) * points.imag)), 255)
    return _fitted(cover)


def silhouette(rng):
    """Discs, bars and wedges that overlap, less a few holes. Some are one plain piece."""
    cover, at = Image.new("L", (SIDE, SIDE)), 0
    pen, count = ImageDraw.Draw(cover), rng.choice([1, 2, 3, 4, 6, 8, 11])
    for i in range(count):
        unit = (_arc(), _arc(), _box(1, 1), _ring(-1 - 1j, 1, -1 + 1j))[rng.integers(4)]
        length = rng.uniform(0.2, 0.55)
        width = length * (rng.choice([0.12, 0.3, 0.6, 1]) if i < 3 else rng.uniform(0.08, 0.3))
        turn = np.exp(2j * np.pi * rng.random())
        middle = at + (0.7 * length * turn if i else 0)
        pen.polygon(_pixels(middle + turn * (length * unit.real + 1j * width * unit.imag)), 255)
        at = (
            middle + 0.5 * length * turn * rng.uniform(-1, 1)
            if rng.random() < 0.5 and abs(middle) < 0.4
            else at
        )
    cover = _fitted(cover)
    for _ in range(rng.choice([0, 0, 1, 2]) if np.mean(cover) > 40 else 0):
        hole = _arc(radius=rng.uniform(0.08, 0.25), at=complex(*rng.normal(0, 0.3, 2)))
        ImageDraw.Draw(cover).polygon(_pixels(hole), 0)
    return cover


def outline_of_symbol(rng):
    """Return the strokes that a family of symbols shares, as (points, whether they are filled)."""
    h = rng.uniform(0.45, 0.8)
    corners = rng.integers(3, 7)
    outlines = [
        [_arc()],
        [_box(1, rng.choice([h, 1]))],
        [_ring(-1 - 1j * h, 0, -1 + 1j * h), _ring(1 - 1j * h, 0, 1 + 1j * h)],
        [_ring(-1 - 1j * h, 1, -1 + 1j * h)],
        [_ring(*np.exp(2j * np.pi * np.arange(corners) / corners))],
        [_ring(-1 - 1j * h, 1 - 0.5j * h, 1 + 0.5j * h, -1 + 1j * h)],
        [np.array([x - 1j, x + 1j]) for x in (-h / 2, h / 2)],
        [np.linspace(-1, 1, corners + 2) + 0.6j * h * (-1) ** np.arange(corners + 2)],
        [_arc(radius=h, at=x) for x in (h - 1, 1 - h)],
        [np.r_[_arc(-90, 90, h, 1 - h), -1 + 1j * h, -1 - 1j * h, 1 - h - 1j * h]],
    ]
    return [(points, False) for points in outlines[rng.integers(len(outlines))]]


def symbol(rng, outline):
    """Return one of a family: its strokes, and the lines of text that it holds."""
    strokes, lines = list(outline), []
    if len(outline) == 1 and np.ptp(outline[0][0].imag) > 1.5 and rng.random() < 0.5:
        lines = [word(rng, string.ascii_uppercase, 3) for _ in range(rng.integers(1, 4))]
    for _ in range(rng.choice([0, 1, 1, 2]) if not lines else rng.integers(2)):
        size, way, filled = rng.uniform(0.25, 0.45), 1j ** rng.integers(4), rng.random() < 0.4
        details = [
            [(np.array([-way, way]), False)],
            [(_box(1, 1), False)],
            [(_arc(radius=size), filled)],
            [(0.7 * np.array([-1, 1]) * z, False) for z in (1 + 1j, 1 - 1j)],
            [
                (np.array([0, 1.2j]), False),
                (_arc(0, 180, size, 1.2j), filled),
                (1.2j + np.array([-size, size]), False),
            ],
            [(way * np.array([0, 1.2, 1.2 + 1j * size]), False)],
            [(_arc(radius=size, at=1.25 * way), filled)],
            [(1j * _ring(0, 1.2 + 0.6j * size, 1.2 - 0.6j * size), filled)],
            [(way * _ring(0, 0.9 + 0.6j * size, 0.9 - 0.6j * size), filled)],
            [(np.array([1 - 0.7j, 1 + 0.7j]), False)],
        ]
        if not lines and rng.random() < 0.25:
            strokes = [(points, i == 0 or filled) for i, (points, _) in enumerate(strokes)]
        else:
            strokes += details[rng.integers(2 if lines else len(details))]
    reach = max(max(abs(points.real).max(), abs(points.imag).max()) for points, _ in strokes)
    shrunk = min(1.15 / reach, 1)  # to fit a sprite
    return [(shrunk * points, filled) for points, filled in strokes], lines, shrunk


def drawn(strokes, lines, width):
    """Return a symbol's opacity. `width` is the pen's, as a share of the reach."""
    cover = Image.new("L", (SIDE, SIDE))
    pen = ImageDraw.Draw(cover)
    for points, filled in strokes:
        if filled and len(points) > 2:
            pen.polygon(_pixels(points), 255)
        pen.line(_pixels(points), 255, max(round(width * REACH), 1), "curve")
    for row, text in enumerate(lines):
        place = _pixels([0.62j * (row - (len(lines) - 1) / 2) * (1.2 if len(lines) == 2 else 0.85)])[0]
        pen.text(place, text, 255, font("DejaVuSans", 52), "mm", stroke_width=1)
    return cover
