"""Pictures for the tests of search."""

from functools import cache

import numpy as np
from PIL import Image
from skimage import data

NAMES = ("astronaut", "camera", "chelsea", "coffee", "coins", "rocket")


@cache
def photo(name):
    picture = Image.fromarray(getattr(data, name)())
    picture.thumbnail((320, 320))
    return picture


def write_photos(folder, names=NAMES):
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        photo(name).save(folder / f"{name}.png", compress_level=1)
    return folder


def blobs(seed, side=48):
    """A smooth picture unlike any other seed's."""
    coarse = np.random.default_rng(seed).integers(0, 256, (8, 8), np.uint8)
    return Image.fromarray(coarse).resize((side, side))
