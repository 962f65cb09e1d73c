"""Small drawn scenes, each with one part at a known place."""

from functools import cache

import numpy as np
from PIL import Image, ImageDraw

import shapeext as sx

SIZE = 128, 96
OUTLINE = np.array([(0, 0), (44, 0), (44, 14), (18, 14), (30, 40), (0, 40)])


def box(number):
    x, y = 14 + 5 * (number % 12), 12 + 3 * (number % 11)
    return x, y, x + 45, y + 41


def scene(number):
    picture = Image.new("L", SIZE, 40)
    ImageDraw.Draw(picture).polygon((OUTLINE + box(number)[:2]).ravel().tolist(), 210)
    return np.array(picture)


@cache
def trained(method):
    return sx.train([sx.Example(scene(0), box=np.add(box(0), (-4, -4, 4, 4)), label="part")], method)
