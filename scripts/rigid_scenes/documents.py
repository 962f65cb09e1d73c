"""Diagrams, ruled pages and screens: taught symbols among lines, lettering and untaught symbols."""

import string
from functools import reduce

import numpy as np
from PIL import Image, ImageChops, ImageFilter

import shapeext as sx
from scripts.rigid_scenes import shapes
from scripts.rigid_scenes.canvas import TEXT_FONTS, Canvas, Scene, bent, coloured, linear, tag, word

_OUTWARDS = np.array([-1, -1, 1, 1])


def _cells(rng, size, pitch):
    return rng.permutation(np.mgrid[: size[0] // pitch, : size[1] // pitch].reshape(2, -1).T + 0.5) * pitch


def _scanned(rng):
    """Return the arguments of `Canvas.finished` for a clean export or for a scan."""
    return (
        (0, 0, rng.choice([0, 85])) if rng.random() < 0.6 else (rng.uniform(0.3, 0.9), rng.uniform(0, 8), 75)
    )


def diagram(rng):
    """Families of symbols on wires, drawn with several pens and proportions, and lettered."""
    outlines = [shapes.outline_of_symbol(rng) for _ in range(rng.choice([2, 4, 6]))]
    symbols = {}
    for _ in range(14):
        strokes, lines, shrunk = shapes.symbol(rng, outlines[rng.integers(len(outlines))])
        key = (
            len(lines),
            *((len(points), complex(abs(points).mean().round(1)), filled) for points, filled in strokes),
        )
        symbols.setdefault(key, (strokes, lines, shrunk))
    symbols = list(symbols.values())
    taught = min(rng.choice([1, 3, 8, 14, 14]), len(symbols))
    unit, paper, face = rng.uniform(13, 30), rng.choice([255, 255, 205]), rng.choice(TEXT_FONTS)
    radii = [unit * (1.4 if lines else rng.uniform(0.8, 1.1)) / shrunk for _, lines, shrunk in symbols]
    pen, variety = rng.uniform(1.5, 3.2), rng.choice([0, 0.5, 1, 1])
    turns_freely, mirror, scan = rng.random() < 0.2, rng.random() < 0.5, _scanned(rng)
    sizes = 0.25 if turns_freely else 0.08 * variety

    def add(canvas, name, centre, angle, flip, scale=1.0):
        strokes, lines, _ = symbols[name]
        if lines:
            angle, flip = 0, False
            lines = [
                text if rng.random() < 0.4 else word(rng, string.ascii_uppercase + string.digits, 3)
                for text in lines
            ]
        width = pen * np.exp(rng.normal(0, 0.32 * variety)) / radii[name] / scale
        lengths = np.exp(variety * (not lines) * rng.uniform(-1, 1, 2) * rng.permutation([0.22, 0.08]))
        matrix = linear(scale, angle, 0, flip) * lengths
        reals = np.concatenate([points.real for points, _ in strokes])
        for end in (reals.min(), reals.max())[: rng.choice([1, 2, 2])]:
            start, way = centre + matrix[:, 0] * end * radii[name], matrix[:, 0] * np.sign(end)
            canvas.pen.line([*start, *(start + way * unit * rng.uniform(1, 1.8))], (0, 0, 0), round(pen))
        strokes = [
            (points * (1 + variety * rng.normal(0, 0.1) * (i > 1)), filled)
            for i, (points, filled) in enumerate(strokes)
        ]
        placed = canvas.place(
            bent(rng, coloured(shapes.drawn(strokes, lines, width), 0), 0.015 * variety),
            name,
            centre,
            radii[name],
            matrix,
        )
        if rng.random() < 0.7:
            size, upright = int(unit * rng.uniform(0.6, 1)), abs(np.sin(angle)) < 0.7
            gap = rng.uniform(-2, 6) + 1.1 * size
            corner = placed.box[:2] - ((unit, gap) if upright else (gap, unit))
            canvas.write(corner, tag(rng), face, size, 0, not upright)
        return placed

    examples, transforms, pitch = [], [], int(4.8 * unit)
    for name in range(taught):
        sheet = Canvas.plain((pitch, pitch), paper)
        placed = add(sheet, name, pitch / 2 + rng.random(2), 0, False)
        examples.append(sx.Example(sheet.finished(rng, *scan), placed.box + 2 * _OUTWARDS, label=str(name)))
        transforms.append(placed.transform)

    canvas = Canvas.plain((6 * pitch, 5 * pitch), paper)
    for number, centre in enumerate(_cells(rng, canvas.picture.size, pitch)):
        corner = centre - pitch / 2
        if number < 19:
            name = rng.integers(taught if number < 17 - 8 * (taught < 4) else len(symbols))
            angle = rng.uniform(0, 7) if turns_freely else rng.integers(4) * np.pi / 2
            add(
                canvas,
                name,
                centre + rng.random(2),
                angle,
                mirror and rng.random() < 0.5,
                np.exp(rng.normal(0, sizes)).clip(0.82, 2),
            )
            if rng.random() < 0.1:
                canvas.pen.line(
                    [corner[0], y := centre[1] + rng.uniform(-unit, unit), corner[0] + pitch, y],
                    (0, 0, 0),
                    round(pen),
                )
        elif number < 25:
            size = int(unit * rng.uniform(0.6, 1.5))
            for y in range(0, pitch - size, int(1.3 * size)):
                text = " ".join(word(rng, string.ascii_uppercase + string.digits + "IILT.") for _ in range(3))
                canvas.write(np.add(corner, (0, y)), text[: int(1.4 * pitch / size)], face, size, 0)
        else:
            for _ in range(rng.integers(3, 9)):
                way, across, dash = rng.integers(2), rng.uniform(0, pitch), rng.choice([pitch, pitch, 8])
                for along in range(0, pitch, 2 * dash):
                    ends = corner + np.array([(along, across), (along + dash, across)])[:, :: 1 - 2 * way]
                    canvas.pen.line(ends.ravel().tolist(), (0, 0, 0), round(pen * rng.choice([1, 1, 2])))
    return Scene(examples, transforms, canvas.finished(rng, *scan), canvas.objects, {"mirror": mirror})


def ruled_page(rng):
    """Type-set signs that rules run through and strokes touch, as on a score, a map or a form."""
    covers = [(shapes.blob if rng.random() < 0.2 else shapes.glyph)(rng) for _ in range(12)]
    unit, taught, scan, face = (
        rng.uniform(13, 24),
        rng.choice([2, 5, 9]),
        _scanned(rng),
        rng.choice(TEXT_FONTS),
    )
    radii, gap, pen, pitch = (
        unit * rng.choice([0.8, 1, 1.3, 2], 12),
        rng.uniform(1.1, 2) * unit,
        rng.integers(1, 4),
        int(5 * unit),
    )

    def add(canvas, name, centre):
        if rng.random() < 0.8:
            for y in centre[1] + gap * (np.arange(-1, 2) + rng.integers(2) / 2):
                canvas.pen.line([centre[0] - pitch / 2, y, centre[0] + pitch / 2, y], (0, 0, 0), int(pen))
        placed = canvas.place(coloured(covers[name], 0), name, centre, radii[name])
        if name % 3 == 0:
            x, way = ((placed.box[0], 1), (placed.box[2] - 1, -1))[rng.integers(2)]
            canvas.pen.line([x, centre[1], x, centre[1] + way * pitch / 2], (0, 0, 0), int(pen) + 1)
        if rng.random() < 0.25:
            canvas.write(
                (placed.box[2], centre[1] - unit), rng.choice(list(".,;)1e")), face, int(2 * unit), 0
            )
        return placed

    examples, transforms = [], []
    for name in range(taught):
        sheet = Canvas.plain((pitch, pitch), 255)
        placed = add(sheet, name, pitch / 2 + rng.random(2))
        examples.append(sx.Example(sheet.finished(rng, *scan), placed.box + 2 * _OUTWARDS, label=str(name)))
        transforms.append(placed.transform)
    canvas = Canvas.plain((7 * pitch, 5 * pitch), 255)
    for number, centre in enumerate(_cells(rng, canvas.picture.size, pitch)):
        corner = centre - pitch / 2
        if number < 22:
            add(canvas, rng.integers(taught if number < 15 else 12), centre + rng.random(2))
        elif number < 28:
            size = int(unit * rng.uniform(1.3, 3))
            text = word(rng, string.ascii_letters + string.digits)[: int(1.6 * pitch / size)]
            canvas.write(
                np.add(corner, (0, unit)), text, rng.choice([*TEXT_FONTS, "STIXGeneralBolIta"]), size, 0
            )
        else:
            for y in centre[1] + gap * np.arange(-1, 2):
                canvas.pen.line([corner[0], y, corner[0] + pitch, y], (0, 0, 0), int(pen))
            for _ in range(rng.integers(1, 4)):
                start, end = corner + rng.uniform(0, pitch, (2, 2))
                canvas.pen.line(
                    [*start, end[0], start[1] + rng.normal(0, 5)],
                    (0, 0, 0),
                    int(unit * rng.uniform(0.1, 0.9)),
                )
                for x in (start[0], end[0]):
                    canvas.pen.line([x, start[1], x, end[1]], (0, 0, 0), int(pen) + 1)
    return Scene(examples, transforms, canvas.finished(rng, *scan), canvas.objects)


def _icon(rng, ink, is_flat):
    if rng.random() < 0.15:
        cover = shapes.lettering(
            rng.choice(list("\u2212\u2212+\u00d7<○●■▶∥✓!?i♀♂⚲⊙⊘")),
            rng.choice(["DejaVuSans", "DejaVuSans-Bold"]),
        )
    elif rng.random() < 0.55:
        cover = shapes.glyph(rng)
    else:
        cover = shapes.drawn(
            shapes.symbol(rng, shapes.outline_of_symbol(rng))[0], [], rng.uniform(0.14, 0.28)
        )
    if is_flat:
        return coloured(cover, ink)
    plate = (
        shapes.blob(rng) if rng.random() < 0.5 else shapes.lettering(rng.choice(list("■●▲◆")), "DejaVuSans")
    )
    side, darkness = rng.integers(110, 200), rng.choice([0, 0.5])
    colour = rng.uniform(rng.choice([20, 170]), 245, 3)
    sign = ImageChops.offset(
        cover.resize((side, side)).crop((0, 0, *cover.size)), *rng.integers(20, 236 - side, 2).tolist()
    )
    pixels = np.array(coloured(plate, colour))
    pixels[..., :3] = (
        pixels[..., :3] + np.linspace(1, -1, len(pixels))[:, None, None] * rng.uniform(0, 40)
    ).clip(0, 255)
    shadow = (
        ImageChops.offset(plate, 0, 10)
        .filter(ImageFilter.GaussianBlur(9))
        .point(lambda value: value * darkness)
    )
    layers = (
        coloured(shadow, 0),
        Image.fromarray(pixels),
        coloured(sign, (colour + rng.uniform(60, 195, 3)) % 256),
    )
    return reduce(Image.alpha_composite, layers)


def screen(rng):
    """Icons beside their captions and on buttons, zoomed, and taught from crops or transparent files."""
    paper, ink = (
        (rng.uniform(225, 255), rng.uniform(0, 90)) if rng.random() < 0.75 else (rng.uniform(20, 60), 230)
    )
    flat, taught, face = rng.choice([0, 0.5, 1]), rng.choice([1, 6, 16, 30]), rng.choice(TEXT_FONTS)
    icons = [_icon(rng, ink, rng.random() < flat) for _ in range(taught + 8)]
    radii, zoom = rng.choice([6, 7, 7, 10, 11, 15, 22], len(icons)), rng.choice([1, 1, 1, 1.25, 1.5, 2])
    if taught > 1 and rng.random() < 0.5:  # two that only their colours tell apart
        icons[:2] = [
            coloured(icons[0].getchannel("A"), rng.permutation([30, 90, 200]) + 40 * i) for i in range(2)
        ]
        radii[1] = radii[0]
    examples, transforms, is_file = [], [], rng.random() < 0.4
    for name in range(taught):
        side = 2 * radii[name] + rng.choice([2, 4, 8])
        views = [Canvas.plain((side, side), tone) for tone in ((0, 255) if is_file else (paper,))]
        placed = [view.place(icons[name], name, np.full(2, (side - 1) / 2), radii[name]) for view in views]
        pixels = views[0].finished(rng, grey=False)
        if is_file:
            opacity = 255 - (views[1].finished(rng, grey=False).astype(float) - pixels).mean(
                axis=2, keepdims=True
            )
            pixels = np.uint8(np.dstack([255.0 * pixels / np.maximum(opacity, 1), opacity]).clip(0, 255))
        examples.append(sx.Example(pixels, label=str(name)))
        transforms.append(placed[0].transform)

    is_enlarged = rng.random() < 0.4  # as a bitmap, and not drawn anew
    is_turned = rng.random() < 0.15  # as sprites are
    drawn, pitch = (1, 56) if is_enlarged else (zoom, int(56 * zoom))
    canvas = Canvas.plain((9 * pitch, 6 * pitch), paper)
    for number, centre in enumerate(_cells(rng, canvas.picture.size, pitch)):
        corner, size = centre - pitch / 2, int(rng.integers(11, 19) * drawn)
        if number < 20:
            name = rng.integers(taught) if number < min(14, 4 * taught) else rng.integers(taught, len(icons))
            centre = np.rint(centre) + 0.5 + (rng.random(2) if rng.random() < 0.3 else 0)
            if rng.random() < 0.3:
                reach, tone = (
                    (radii[name] + rng.uniform(3, 6)) * drawn,
                    int(np.clip(paper + rng.uniform(-30, 30), 0, 255)),
                )
                canvas.pen.rounded_rectangle(
                    [*(centre - reach), *(centre + reach)], 4, (tone,) * 3, (150,) * 3
                )
            placed = canvas.place(
                icons[name], name, centre, radii[name], linear(drawn, rng.uniform(0, 7) * is_turned)
            )
            if radii[name] < 12:
                canvas.write(
                    (placed.box[2] + 3 * drawn, centre[1] - size / 2),
                    word(rng)[:2],
                    face,
                    int(12 * drawn),
                    ink,
                )
        else:
            for y in range(0, pitch - size, int(1.25 * size)):
                text = word(rng, string.ascii_letters + string.digits + "aeonisOQDCG  ")
                canvas.write(np.add(corner, (0, y)), text[: int(1.6 * pitch / size)], face, size, ink)
    pixels = canvas.finished(rng, 0, 0, rng.choice([0, 0, 0, 85]), grey=False)
    if is_enlarged:
        size = np.multiply(canvas.picture.size, zoom).astype(int)
        pixels = np.asarray(Image.fromarray(pixels).resize(size, rng.choice([0, 2, 3])))
        for each in canvas.objects:
            each.transform = np.c_[zoom * each.transform[:, :2], zoom * (each.transform[:, 2] + 0.5) - 0.5]
            each.box = each.box * zoom
    return Scene(examples, transforms, pixels, canvas.objects)
