"""Differences and gauges: real circuit boards, real LEDs, and generated plates."""

import json

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage.draw import disk
from skimage.transform import AffineTransform, warp

import shapeext as sx
from benchmarks import plates
from benchmarks.timing import milliseconds


def boards(data):
    """Yield each good board, the tested one as posed on a white canvas, and its entry in the truth."""
    for entry in json.loads((data / "boards" / "truth.json").read_text()):
        good, tested = (
            np.asarray(Image.open(data / "boards" / entry[k]).convert("L")) for k in ("good", "tested")
        )
        pose = AffineTransform(np.r_[entry["pose"], [[0, 0, 1]]])
        scene = warp(tested, pose.inverse, output_shape=(1000, 1000), cval=255, preserve_range=True)
        yield good, np.rint(scene).astype(np.uint8), entry


def correct_centres(centres, entry):
    """Return which centres, taken in order, fall in a defect that no earlier one took."""
    boxes, correct = np.array(entry["defects"]), np.zeros(len(centres), bool)
    free = np.ones(len(boxes), bool)
    for i, centre in enumerate(AffineTransform(np.r_[entry["pose"], [[0, 0, 1]]]).inverse(centres)):
        holds = free & (boxes[:, :2] <= centre).all(axis=1) & (centre <= boxes[:, 2:]).all(axis=1)
        if holds.any():
            correct[i], free[holds.argmax()] = True, False
    return correct


def plain_difference(model, good, scene, found):
    """What users write: threshold the aligned board, drop slivers, join pieces. Tuned on these boards."""
    changed = ndimage.grey_opening((model.rectify(scene, found)[0] > 127) != (good > 127), 4)
    changed[:6] = changed[-6:] = changed[:, :6] = changed[:, -6:] = False
    pieces = ndimage.find_objects(ndimage.label(ndimage.maximum_filter(changed, 11))[0])
    centres = np.reshape([[(x.start + x.stop) / 2, (y.start + y.stop) / 2] for y, x in pieces], (-1, 2))
    return centres @ found.transforms[0, :, :2].T + found.transforms[0, :, 2]


def board_rows(data):
    located, defects, correct = 0, 0, {"shapeext": [], "Plain difference after our alignment": []}
    for good, scene, entry in boards(data):
        model = sx.train([sx.Example(good)], "rigid", workers=1)
        found = model.find(scene, workers=1)
        defects += len(entry["defects"])
        if len(found):
            located += int(np.linalg.norm((found.transforms[0] - entry["pose"]) @ (320, 320, 1)) < 10)
            ours = model.differences(scene, found, workers=1).positions
            for outcomes, centres in zip(
                correct.values(), (ours, plain_difference(model, good, scene, found)), strict=True
            ):
                outcomes.extend(correct_centres(centres, entry))
    for name, outcomes in correct.items():
        right = int(sum(outcomes))
        yield [name, located, right / len(outcomes), right / defects, 2 * right / (len(outcomes) + defects)]


def plate_model(rng):
    return sx.train(
        [sx.Example(plates.photograph(plates.cover(), rng, 0.7, 2), plates.BOX)], "rigid", workers=1
    )


def chip_row(name, count=200, across=0, depth=0, distorted=False):
    """A chip is a disc that reaches `depth` pixels in from a random point of the outline."""
    rng, flagged = np.random.default_rng([across, depth, distorted]), 0
    model = plate_model(rng)
    for _ in range(count):
        pose = rng.uniform(0, 2 * np.pi), rng.uniform(-3, 3, 2), rng.uniform(0.95, 1.05)
        point = plates.point_on_outline(rng, depth - across / 2)
        shape = {"swell": rng.uniform(-1, 1), "bend": 1.0} if distorted else {}
        covered = plates.cover(*pose, chips=[(*point, across)] if across else [], **shape)
        scene = plates.photograph(covered, rng, rng.uniform(0.5, 1.5), rng.uniform(2, 8), uneven=0.2)
        found = model.find(scene, workers=1)
        distances = np.hypot(
            *(model.differences(scene, found, workers=1).positions - plates.place(point, *pose)).T
        )
        flagged += (distances < 6).any() if across else len(distances) > 0 or len(found) != 1
    return [name, count, f"{flagged / count:.1%}"]


def whole_leds(data):
    scene = sx.read_image(data / "industrial" / "scene3.png")
    found = sx.train([sx.Example(data / "industrial" / "part3.png")], "rigid").find(scene, workers=1)
    whole = found[((found.corners >= 0) & (found.corners <= scene.shape[::-1])).all(axis=(1, 2))]
    return scene, whole[np.lexsort((whole.positions[:, 1], whole.positions[:, 0] // 200))]


def led_rows(data):
    scene, whole = whole_leds(data)

    def passing(model, image):
        found = model.find(image, scale_range=(0.9, 1.1), workers=1)
        results = sx.verdicts(model, image, found, model.differences(image, found, workers=1))
        distances = np.linalg.norm(whole.positions[:, None] - found.positions[results == "pass"], axis=2)
        return int((distances < 20).any(axis=1).sum())

    for seed in range(5):
        rng, painted = np.random.default_rng(seed), scene.copy()
        taught = np.sort(rng.choice(len(whole), 5, replace=False))
        model = sx.train([sx.Example(scene, box) for box in whole.boxes[taught]], "rigid", workers=1)
        for x, y in whole.positions + rng.uniform(-1, 1, (len(whole), 2)) * (50, 35):
            painted[disk((y, x), 6)] = 20 if scene[int(y), int(x)] > 130 else 240
        yield [", ".join(map(str, taught + 1)), len(whole), passing(model, scene), passing(model, painted)]


def gauge_row(name, count=72, burrs=0, **camera):
    rng, gauges, errors = np.random.default_rng(0), plates.gauges(), []
    model = plate_model(rng)
    for angle in np.linspace(0, 2 * np.pi, count, endpoint=False):
        lumps = [(*plates.point_on_outline(rng), 4) for _ in range(burrs)]
        scene = plates.photograph(plates.cover(angle, rng.uniform(-3, 3, 2), burrs=lumps), rng, **camera)
        found = model.find(scene, max_count=1, workers=1)
        errors.append(abs(sx.measure(model, scene, found, gauges).values - list(gauges.values())))
    widths, diameters = np.hsplit(np.array(errors), [3])
    return [name, widths.mean(), widths.max(), diameters.mean(), diameters.max()]


def time_row(name, model, scene, gauges=()):
    found = model.find(scene, workers=1)
    calls = [lambda: model.find(scene, workers=1), lambda: model.differences(scene, found, workers=1)]
    calls += [lambda: sx.measure(model, scene, found, gauges)] if gauges else []
    times = [each / len(found) for each in milliseconds(*calls)]
    return [name, len(found), *times, *([] if gauges else ["-"])]


def time_rows(data):
    good, scene, _ = next(boards(data))
    yield time_row("Board, 640 px", sx.train([sx.Example(good)], "rigid"), scene)
    scene, whole = whole_leds(data)
    yield time_row(
        "LEDs, five examples", sx.train([sx.Example(scene, box) for box in whole.boxes[::8]], "rigid"), scene
    )
    rng = np.random.default_rng(0)
    scene = np.pad(plates.photograph(plates.cover(1.0), rng, 1.0, 4), ((152,), (232,)), "edge")
    yield time_row("Plate in 640 x 480", plate_model(rng), scene, plates.gauges())


def tables(data):
    yield "Defects on circuit boards", ["Method", "Located", "Precision", "Recall", "F1"], board_rows(data)
    rows = [
        chip_row("Good"),
        chip_row("Good, bent by 1 px and up to 1 px thicker or thinner all round", distorted=True),
        chip_row("Chip 4 px wide and 4 px deep", across=4, depth=4),
        chip_row("Chip 4 px wide and 2 px deep", across=4, depth=2),
    ]
    yield "Chips on generated plates", ["Parts", "Number", "Failed"], rows
    yield "Real LEDs", ["Taught from", "Whole parts", "Pass", "Pass with a spot painted in"], led_rows(data)
    rows = [
        gauge_row("Clean"),
        gauge_row("Blur 1 px", blur=1.0),
        gauge_row("Blur 1 px, noise 6, uneven light", blur=1.0, noise=6, uneven=0.2),
        gauge_row("The same with eight burrs", burrs=8, blur=1.0, noise=6, uneven=0.2),
    ]
    yield "Errors of gauges, px", ["Rendering", "Widths: mean", "Worst", "Diameters: mean", "Worst"], rows
    header = ["Scene", "Hits", "Find", "Differences", "Five gauges"]
    yield "Inspection, milliseconds a hit", header, time_rows(data)
