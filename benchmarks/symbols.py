"""Symbols on drawings and icons on screens: the right label, and what more labels cost."""

import time

import cv2
import numpy as np

import shapeext as sx
from benchmarks import screens
from benchmarks.timing import milliseconds
from shapeext.core.geometry import box_overlaps


def counts(found, boxes, labels, ignored):
    """Return the right hits, the wrong ones, and the objects. A hit on an ignored box counts for nothing."""
    matches = (box_overlaps(found.boxes[:, None], boxes) >= 0.5) & (found.labels[:, None] == labels)
    is_free, wrong = np.ones(len(boxes), bool), 0
    for row in matches:
        if (row & is_free).any():
            is_free[(row & is_free).argmax()] = False
        else:
            wrong += 1
    return np.array([(~is_free & ~ignored).sum(), wrong, (~ignored).sum()])


def scores(right, wrong, objects):
    return [2 * right / (right + wrong + objects), right / max(right + wrong, 1), right / objects]


def drawing_accuracy(folder, **options):
    model, total, seconds = sx.train(sx.read_examples(folder / "examples.json"), "rigid", workers=1), 0, []
    for sheet in sx.read_annotations(folder / "test.json"):
        image, start = sx.read_image(sheet.path), time.perf_counter()
        found = model.find(image, workers=1, **options)
        seconds.append(time.perf_counter() - start)
        total += counts(found, sheet.boxes, sheet.labels, sheet.ignored)
    return [*scores(*total), np.mean(seconds)]


def matching_seconds(folder, turns):
    """Time matchTemplate on the first sheet with every fourth example, and scale that to all of them."""
    examples = sx.read_examples(folder / "examples.json")
    image = sx.read_image(next(iter(sx.read_annotations(folder / "test.json"))).path)
    crops = []
    for example in examples[::4]:
        left, top, right, bottom = np.rint(example.box).astype(int)
        crops.append(sx.read_image(example.image)[top:bottom, left:right])
    start = time.perf_counter()
    for crop in crops:
        for turn in range(turns):
            cv2.matchTemplate(image, np.rot90(crop, turn).copy(), cv2.TM_CCOEFF_NORMED)
    return (time.perf_counter() - start) * len(examples) / len(crops)


def icon_model(icons, form=screens.crop):
    return sx.train([sx.Example(form(icon), label=name) for name, icon in icons.items()], "rigid", workers=1)


def screen_accuracy(seed, form, zooms):
    icons, total = screens.icons(100, seed), 0
    model = icon_model(icons, form)
    for zoom in zooms:
        image, names, boxes = screens.screen(icons, zoom, seed)
        total += counts(model.find(image, workers=1), boxes, names, np.zeros(len(names), bool))
    return scores(*total)


def label_costs(models, image, **options):
    """Return the seconds of the first models on average, those of the last, and their ratio."""
    calls = [lambda model=model: model.find(image, workers=1, **options) for model in models]
    *few, many = np.divide(milliseconds(*calls, seconds=0, least_rounds=1), 1000)
    return [np.mean(few), many, many / np.mean(few)]


def tables(data):
    rows, piping = [], data / "drawings" / "piping"
    for name, turns, options in (("piping", 4, {"mirror": True}), ("music", 1, {})):
        *accuracy, seconds = drawing_accuracy(data / "drawings" / name, **options)
        peer = matching_seconds(data / "drawings" / name, turns)
        rows.append([name, *accuracy, seconds, peer, peer / seconds])
    header = ["F1", "Precision", "Recall"]
    yield (
        "Symbols on drawings",
        ["Set", *header, "Seconds a sheet", "matchTemplate, s", "Times as fast"],
        rows,
    )

    rows = [
        ["screenshots", "125, 200", *screen_accuracy(10, screens.crop, (1.25, 2))],
        ["transparent files", "100, 150", *screen_accuracy(11, lambda icon: icon, (1, 1.5))],
    ]
    yield "100 icons on screens", ["Taught from", "Zoom, %", *header], rows

    examples, icons = sx.read_examples(piping / "examples.json"), screens.icons(100, 10)
    models = [sx.train(some, "rigid") for some in (examples[:4], examples[4:8], examples)]
    rows = [
        ["piping", "4 and 32", *label_costs(models, sx.read_image(piping / "images" / "0.jpg"), mirror=True)]
    ]
    models = [*(icon_model(dict([item])) for item in list(icons.items())[:4]), icon_model(icons)]
    rows.append(["screen", "1 and 100", *label_costs(models, screens.screen(icons, 1)[0])])
    yield "The cost of more labels", ["Image", "Labels", "Few, s", "Many, s", "Ratio"], rows
