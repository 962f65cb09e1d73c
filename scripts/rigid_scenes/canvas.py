"""Sprites, and the canvas that they are laid on."""

import io
import string
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from scipy import ndimage

import shapeext as sx

SIDE = 256  # of a sprite: an RGBA picture whose object reaches REACH from the middle
REACH = 100
_FONTS = Path(matplotlib.get_data_path(), "fonts", "ttf")
TEXT_FONTS = ["DejaVuSans", "DejaVuSans-Bold", "DejaVuSerif", "DejaVuSansMono", "STIXGeneral", "cmss10"]


@cache
def font(name, size):
    return ImageFont.truetype(_FONTS / f"{name}.ttf", size)


def word(rng, letters=string.ascii_lowercase + "aeeinost", longest=9):
    return "".join(rng.choice(list(letters), rng.integers(2, longest + 1)))


def tag(rng):
    return f"{word(rng, string.ascii_uppercase, 3)}-{word(rng, string.digits, 5)}"


def linear(scale=1.0, angle=0.0, stretch=0.0, mirror=False):
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    return scale * turn @ np.diag([(1 + stretch) * (-1 if mirror else 1), 1 - stretch])


def coloured(cover, colour):
    """Return the sprite of one colour that has this opacity."""
    sprite = Image.new("RGBA", cover.size, tuple(int(value) for value in np.broadcast_to(colour, 3)))
    sprite.putalpha(cover)
    return sprite


def smooth_noise(rng, shape, cell):
    coarse = rng.normal(size=(max(int(shape[0] / cell), 1) + 2, max(int(shape[1] / cell), 1) + 2))
    return np.asarray(Image.fromarray(np.float32(coarse)).resize(shape[::-1], Image.Resampling.BICUBIC))


def bent(rng, sprite, amount):
    """Move a sprite's pixels smoothly, by about `amount` of its reach."""
    moves = [amount * REACH * smooth_noise(rng, (SIDE, SIDE), 70) for _ in range(2)]
    y, x = np.rint(np.indices((SIDE, SIDE)) + moves).clip(0, SIDE - 1).astype(int)
    return Image.fromarray(np.asarray(sprite)[y, x])


@dataclass
class Placed:
    """An object: which sprite, the transform from that to the image, and the share of it that shows."""

    name: str
    transform: np.ndarray
    box: np.ndarray
    area: float
    visible: float = 1.0
    is_wanted: bool = True  # False for a mirror image that the search does not ask for


@dataclass
class Scene:
    """`taught` has the transform from each example's sprite to its image."""

    examples: list[sx.Example]
    taught: list[np.ndarray]
    image: np.ndarray
    objects: list[Placed]
    options: dict = field(default_factory=dict)
    has_pictures: bool = False


class Canvas:
    def __init__(self, picture):
        self.picture, self.objects = picture.convert("RGB"), []
        self.pen, self._owners = ImageDraw.Draw(self.picture), np.full(picture.size[::-1], -1)

    @classmethod
    def plain(cls, size, colour):
        return cls(Image.new("RGB", size, tuple(int(value) for value in np.broadcast_to(colour, 3))))

    def place(self, sprite, name, centre, radius, matrix=None):
        """Lay a sprite down so that its reach becomes `radius` times `matrix`."""
        matrix = (np.eye(2) if matrix is None else matrix) * radius / REACH
        transform = np.c_[matrix, centre - matrix @ np.full(2, (SIDE - 1) / 2)]
        half = int(abs(matrix).sum(axis=1).max() * SIDE / 2) + 2
        corner, fine = np.rint(centre).astype(int) - half, int(np.clip(np.ceil(REACH / radius), 2, 8))
        inverse = np.linalg.inv(matrix)
        origin = inverse @ (corner - 0.5 - transform[:, 2]) + 0.5
        coefficients = np.c_[inverse / fine, origin].ravel().tolist()
        big = sprite.transform(
            (2 * half * fine,) * 2, Image.Transform.AFFINE, coefficients, Image.Resampling.BILINEAR
        )
        small = big.reduce(fine)
        self.picture.paste(small, tuple(corner.tolist()), small)
        alpha = np.asarray(small.getchannel("A"))
        rows, columns = np.nonzero(alpha > min(100, alpha.max() / 2))
        x, y = columns + corner[0], rows + corner[1]
        inside = (x >= 0) & (y >= 0) & (x < self.picture.width) & (y < self.picture.height)
        self._owners[y[inside], x[inside]] = len(self.objects)
        self.objects.append(
            Placed(name, transform, np.array([x.min(), y.min(), x.max() + 1, y.max() + 1]), len(x))
        )
        return self.objects[-1]

    def write(self, place, text, name, size, colour, turned=False):
        cover = Image.new("L", (int(font(name, size).getlength(text)) + 4, 2 * size))
        ImageDraw.Draw(cover).text((2, 0), text, 255, font(name, size))
        cover = cover.transpose(Image.Transpose.ROTATE_90) if turned else cover
        self.picture.paste(
            tuple(int(value) for value in np.broadcast_to(colour, 3)), tuple(map(int, place)), cover
        )

    def finished(self, rng, blur=0.0, noise=0.0, quality=None, grey=True):
        """Return the pixels as a camera or scanner gives them, and note how much of each object shows."""
        shown = np.bincount(self._owners.ravel() + 1, minlength=len(self.objects) + 1)[1:]
        for each, area in zip(self.objects, shown, strict=True):
            each.visible = area / each.area
        picture = (self.picture.convert("L") if grey else self.picture).filter(
            ImageFilter.GaussianBlur(float(blur))
        )
        pixels = np.asarray(picture)
        if noise:
            pixels = (
                (pixels + noise * rng.standard_normal(pixels.shape, np.float32)).clip(0, 255).astype(np.uint8)
            )
        if quality:
            Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=int(quality))
            pixels = np.asarray(Image.open(file))
        return pixels


def outlined(cover, width):
    inside = np.asarray(cover) > 127
    depth = np.where(inside, ndimage.distance_transform_edt(inside), ndimage.distance_transform_edt(~inside))
    return Image.fromarray(np.uint8(255 * (depth <= width / 2 + 0.5)))
