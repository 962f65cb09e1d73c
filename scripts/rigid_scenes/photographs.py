"""Parts and printed things, as cameras see them."""

import string
from functools import cache

import numpy as np
from PIL import Image, ImageFilter, ImageOps
from skimage import data

import shapeext as sx
from scripts.rigid_scenes import shapes
from scripts.rigid_scenes.canvas import (
    SIDE,
    TEXT_FONTS,
    Canvas,
    Scene,
    bent,
    coloured,
    linear,
    outlined,
    smooth_noise,
    word,
)

_SIZE = (480, 400)
_PHOTOGRAPHS = ("astronaut", "camera", "chelsea", "coffee", "rocket", "immunohistochemistry", "coins")
_TEXTURES = ("brick", "grass", "gravel", "moon", "text", "page")


@cache
def _photograph(name):
    return Image.fromarray(
        data.stereo_motorcycle()[0] if name == "motorcycle" else getattr(data, name)()
    ).convert("RGB")


def _view(rng, name, size, least, most):
    picture = _photograph(name)
    sides = np.multiply(size, min(np.divide(picture.size, size)) * rng.uniform(least, most))
    corner = rng.uniform(0, 1, 2) * (picture.size - sides)
    view = picture.resize(size, Image.Resampling.BICUBIC, (*corner, *(corner + sides)))
    return ImageOps.mirror(view) if rng.random() < 0.5 else view


def _ground(rng, plain, avoided=None):
    if rng.random() < plain:
        shading = rng.choice([0, 3, 12]) * smooth_noise(rng, _SIZE[::-1], rng.choice([12, 200]))
        return Canvas(Image.fromarray(np.uint8((rng.uniform(20, 250) + shading).clip(0, 255))))
    names = [name for name in (*2 * _PHOTOGRAPHS, *4 * ["motorcycle"], *_TEXTURES) if name != avoided]
    if rng.random() < 0.5:
        return Canvas(_view(rng, rng.choice(names), _SIZE, 0.7, 0.999))
    collage, (width, height) = Image.new("RGB", _SIZE), np.floor_divide(_SIZE, 2).tolist()
    for x, y in np.ndindex(2, 2):
        collage.paste(_view(rng, rng.choice(names), (width, height), 0.45, 0.999), (x * width, y * height))
    return Canvas(collage.rotate(rng.choice([0, 180])))


def _exposed(rng, canvas, radius, grey=True):
    if rng.random() < 0.15:
        return canvas.finished(rng, grey=grey)
    blur = rng.uniform(0.03, 0.1) * radius if rng.random() < 0.12 else rng.uniform(0, 1.2)
    return canvas.finished(rng, blur, rng.uniform(0, 5), rng.choice([0, 70, 90]), grey)


def _centre(rng, radius):
    margin = radius * rng.choice([0.3, 1, 1])
    return rng.uniform(margin, np.subtract(_SIZE, margin))


def outlines(rng):
    """Parts that are taught from an outline drawing, or the other way round."""
    return parts(rng, rng.choice(["from outline", "to outline"], p=[0.6, 0.4]))


def parts(rng, style=None):
    """Silhouettes of any tone that overlap on photographs and belts, taught from a clean drawing."""
    covers = [(shapes.glyph if rng.random() < 0.2 else shapes.silhouette)(rng) for _ in range(6)]
    radius, taught = rng.choice([11, 20, 30, 45, 60, 75, 75, 80]), rng.choice([1, 1, 2])
    radius = max(radius, 45) if style else radius
    style = style or (
        rng.choice(["filled", "from outline", "to outline"], p=[0.9, 0.06, 0.04]) if radius > 40 else "filled"
    )
    examples, transforms = [], []
    for name in range(taught):
        paper = rng.choice([255, 255, 20])
        sheet = Canvas.plain((int(2.6 * radius),) * 2, paper)
        cover = outlined(covers[name], rng.uniform(4, 7)) if style == "from outline" else covers[name]
        placed = sheet.place(coloured(cover, 255 - paper), name, np.full(2, 1.3 * radius), radius)
        examples.append(sx.Example(sheet.finished(rng), label=str(name)))
        transforms.append(placed.transform)

    canvas, bending = _ground(rng, 0.3 if style == "filled" else 0.7), rng.choice([0, 0, 0, 0, 0.006, 0.012])
    ground, is_backlit, is_one_size = (
        np.asarray(canvas.picture.convert("L")),
        rng.random() < 0.3,
        rng.random() < 0.25,
    )
    for name in rng.permutation(
        [*rng.integers(taught, size=4), *rng.integers(taught, 6, rng.integers(1, 6))]
    ):
        scale = 1 if is_one_size else np.exp(rng.uniform(np.log(0.6 if radius > 25 else 0.9), np.log(1.6)))
        centre = _centre(rng, radius * scale)
        behind = ground.mean() if is_backlit else float(ground[int(centre[1]), int(centre[0])])
        tones = [tone for tone in range(256) if abs(tone - behind) > 35]
        tone = (0 if behind > 127 else 255) if is_backlit else rng.choice(tones)
        cover = outlined(covers[name], 5) if style == "to outline" else covers[name]
        pixels = np.array(coloured(cover, tone))
        mottle = rng.choice([0, 0, 0, 4, 10]) * smooth_noise(rng, (SIDE, SIDE), rng.choice([6, 120]))
        pixels[..., :3] = (pixels[..., :3] + mottle[..., None]).clip(0, 255)
        mirror, angle = rng.random() < 0.12, rng.uniform(0, 7) if rng.random() < 0.85 else 0
        matrix = linear(scale, angle, rng.normal(0, 3 * bending), mirror)
        canvas.place(
            bent(rng, Image.fromarray(pixels), bending), name, centre, radius, matrix
        ).is_wanted = not mirror
    return Scene(examples, transforms, _exposed(rng, canvas, radius), canvas.objects)


def _print(rng, source):
    """A picture, a moulded part whose shading is soft, or a logo."""
    kind = rng.choice(["picture", "moulded", "logo"])
    if kind == "logo":
        text = word(rng, string.ascii_letters, 5)
        cover = shapes.lettering(text, rng.choice(TEXT_FONTS)) if rng.random() < 0.5 else shapes.glyph(rng)
        light, dark = rng.uniform(150, 255, 3), rng.uniform(0, 110, 3)
        paper, ink = (light, dark) if rng.random() < 0.6 else (dark, light)
        return Image.alpha_composite(
            coloured(Image.new("L", cover.size, 255), paper), coloured(cover, ink)
        ), cover
    while (sprite := _view(rng, source, (SIDE, SIDE), 0.15, 0.45)) and np.std(
        sprite.convert("L").reduce(16)
    ) < 18:
        pass
    if kind == "moulded":
        sprite = sprite.filter(ImageFilter.GaussianBlur(rng.uniform(3, 9)))
    height = rng.integers(65, 101)
    cover = ImageOps.expand(Image.new("L", (200, 2 * height), 255), (28, 128 - height))
    if rng.random() < 0.5:
        sprite.putalpha(cover := shapes.blob(rng))
    return sprite.convert("RGBA"), cover


def prints(rng):
    """Things with a picture of their own, each lit, worn and bent a little differently, taught from a box."""
    source, radius, grey = (
        rng.choice([*_PHOTOGRAPHS, "motorcycle"]),
        rng.choice([16, 24, 35, 50, 65]),
        rng.random() < 0.6,
    )
    things, wear = [_print(rng, source) for _ in range(1)], rng.choice([0, 0.3, 0.6, 1])
    things += [_print(rng, "motorcycle" if source != "motorcycle" else "astronaut") for _ in range(3)]

    def worn(name):
        pixels = np.array(bent(rng, things[name][0], 0.014 * wear), float)
        contrast = pixels[..., :3][np.asarray(things[name][1]) > 0].std() + 10
        marks = sum(
            smooth_noise(rng, (SIDE, SIDE), cell) * share
            for cell, share in ((5, 0.2), (14, 0.14), (110, 0.3))
        )
        light = 1 + wear * rng.uniform(-0.4, 0.2)
        pixels[..., :3] = light * pixels[..., :3] + (wear * contrast * marks)[..., None]
        return Image.fromarray(np.uint8(pixels.clip(0, 255)))

    canvas = _ground(rng, 0.4, source)
    sheet = Canvas(canvas.picture.copy())
    placed = sheet.place(worn(0), 0, np.divide(_SIZE, 2), radius)
    corners = np.reshape(things[0][1].getbbox(), (2, 2)) @ placed.transform[:, :2] + placed.transform[:, 2]
    box = np.rint(corners.ravel() + rng.uniform(0, 4) * np.array([-1, -1, 1, 1]))
    example = sx.Example(sheet.finished(rng, rng.uniform(0, 0.7), 2 * wear, grey=grey), box, label="0")
    is_in_line = rng.random() < 0.4
    for name in rng.permutation([0, 0, 0, 0, 1, 2, 3]):
        scale = (
            rng.normal(1, 0.02)
            if is_in_line
            else np.exp(rng.uniform(np.log(0.65 if radius > 20 else 0.85), np.log(1.5)))
        )
        angle = rng.normal(0, 0.03) if is_in_line else rng.uniform(0, 7)
        matrix = linear(scale, angle, rng.normal(0, 0.06 * wear * (not is_in_line)))
        canvas.place(worn(name), name, _centre(rng, radius * scale), radius, matrix)
    return Scene(
        [example],
        [placed.transform],
        _exposed(rng, canvas, 0.6 * radius, grey),
        canvas.objects,
        has_pictures=True,
    )
