"""Inputs of any size for timing."""

from functools import cache

import numpy as np
from PIL import Image
from skimage import data as bundled

import shapeext as sx
from benchmarks.drawings import drawing

SIZES = {
    "128x128": (128, 128),
    "640x480": (640, 480),
    "1.2 MP": (1280, 960),
    "12 MP": (4000, 3000),
    "70 MP": (10_000, 7000),
}


def photographs(data, width, height):
    """A mosaic of photographs at their own resolution, so that a large image is as detailed as a small."""
    tiles = [
        tile for tile in map(sx.read_image, sorted((data / "photos").iterdir())) if tile.shape == (321, 481)
    ]
    across = width // 481 + 1
    rows = [
        [tiles[(row * across + i) % len(tiles)] for i in range(across)] for row in range(height // 321 + 1)
    ]
    return np.block(rows)[:height, :width].copy()


def kinds(data, width, height):
    """Images of one size that differ in content or in the type of their pixels."""
    photograph = photographs(data, width, height)
    return {
        "photograph": photograph,
        "drawing": drawing(width, height, width * height // 200_000)[0],
        "texture": np.tile(bundled.gravel(), (height // 512 + 1, width // 512 + 1))[:height, :width].copy(),
        "colour": tinted(photograph),
        "float64": photograph / 255,
    }


def tinted(grey):
    return np.rint(grey[..., None] * np.float32([1, 0.9, 0.7])).astype(np.uint8)


def write_jpeg(grey, path):
    Image.fromarray(tinted(grey)).save(path, quality=90)
    return path


@cache
def horse():
    """A silhouette to train on."""
    return np.pad(bundled.horse()[::2, ::2], 8, constant_values=True) * np.uint8(255)
