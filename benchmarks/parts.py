"""How well rigid parts are found, and how exactly."""

import json

import cv2
import numpy as np
from scipy import ndimage

import shapeext as sx

SIDE = 160  # the longer side of every part in its template


def scenes(data):
    """Yield each scene's template, image and true transforms."""
    for scene in json.loads((data / "parts" / "truth.json").read_text()):
        template, image = (sx.read_image(data / "parts" / scene[key]) for key in ("template", "scene"))
        yield template, image, [np.array(instance["transform"]) for instance in scene["instances"]]


def templates(data):
    return [sx.read_image(path) for path in sorted((data / "parts" / "templates").iterdir())]


def rigid_hits(template, image, **options):
    """Return ranked transforms, their scores, and the default threshold."""
    model = sx.train([sx.Example(template)], "rigid", workers=1)
    found = model.find(image, min_score=0, workers=1, **options)
    return found.transforms, found.scores, model.threshold


def sift_hits(template, image):
    """Match each scene feature to the template in both polarities; take similarities one by one by RANSAC."""
    sift, transforms, scores = cv2.SIFT_create(), [], []
    points, rows = sift.detectAndCompute(image, None)
    for view in (template, 255 - template):
        own_points, own_rows = sift.detectAndCompute(view, None)
        kept = [m for m, n in cv2.BFMatcher().knnMatch(rows, own_rows, 2) if m.distance < 0.8 * n.distance]
        pairs = np.float32([(own_points[m.trainIdx].pt, points[m.queryIdx].pt) for m in kept])
        while len(pairs) >= 2:
            transform, inliers = cv2.estimateAffinePartial2D(pairs[:, 0].copy(), pairs[:, 1].copy())
            if transform is None or inliers.sum() < 2:
                break
            if 0.5 <= np.hypot(*transform[0, :2]) <= 2.5:
                transforms.append(transform)
                scores.append(len(np.unique(pairs[inliers[:, 0] == 1, 0], axis=0)))
            pairs = pairs[inliers[:, 0] == 0]
    order = np.argsort(scores)[::-1]
    return np.array(transforms)[order], np.array(scores, float)[order], 4


def pose_error(template, transform, truth):
    """The mean distance between the template's dark pixels under two transforms."""
    dark = np.argwhere(template < 128)[:, ::-1]
    return np.linalg.norm(np.c_[dark, np.ones(len(dark))] @ (transform - truth).T, axis=1).mean()


def accuracy(cases, find):
    """Return AP, precision and recall at the default threshold, and the median pose error."""
    hits, total = [], 0
    for template, image, truths in cases:
        transforms, scores, threshold = find(template, image)
        total, left = total + len(truths), list(truths)
        for transform, score in zip(transforms, scores, strict=True):
            errors = [pose_error(template, transform, truth) for truth in left]
            best = int(np.argmin(errors)) if left else None
            correct = bool(left) and errors[best] < 0.05 * SIDE * abs(np.linalg.det(left[best][:, :2])) ** 0.5
            hits.append((score, score >= threshold, errors[best] if correct else np.nan))
            if correct:
                del left[best]
    _, reported, errors = np.array(sorted(hits, key=lambda hit: -hit[0])).T
    correct, reported = ~np.isnan(errors), reported > 0
    precisions = np.maximum.accumulate((np.cumsum(correct) / np.arange(1, len(hits) + 1))[::-1])[::-1]
    at_default = correct[reported].mean(), correct[reported].sum() / total
    return [precisions[correct].sum() / total, *at_default, np.nanmedian(errors)]


def turn(angle):
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def render(template, linear, centre, background):
    """Return the part drawn in black over a background, and its transform."""
    transform = np.c_[linear, centre - linear @ (np.array(template.shape[::-1]) - 1) / 2]
    inverse = cv2.invertAffineTransform(transform)
    light = ndimage.affine_transform(
        template / 255, inverse[::-1, 1::-1], inverse[::-1, 2], background.shape, cval=1
    )
    return np.rint(background * light.clip(0, 1)).astype(np.uint8), transform


def angle_sweep(data):
    """Return the cases, those without exactly one hit, and the worst errors of pose and angle."""
    rng, errors, wrong = np.random.default_rng(0), [], 0
    for number, template in enumerate(templates(data)):
        model = sx.train([sx.Example(template)], "rigid", workers=1)
        for angle in np.radians([*np.arange(number * 0.5, 360, 6), -0.3, -0.05, 0.05, 0.3]):
            image, truth = render(template, turn(angle), rng.uniform(127, 129, 2), np.full((256, 256), 255))
            found = model.find(image, workers=1)
            wrong += len(found) != 1
            for hit in found[:1]:
                off = np.angle(np.exp(1j * (hit.angles[0] - angle)), deg=True)
                errors.append((pose_error(template, hit.transforms[0], truth), abs(off)))
    return [len(errors), wrong, *np.max(errors, axis=0)]


def slanted_scenes(data, degrees):
    rng, photos = np.random.default_rng(0), sorted((data / "photos").rglob("*.jpg"))
    for template, photo in zip(templates(data) * 4, photos, strict=False):
        background = 60 + cv2.resize(sx.read_image(photo), (640, 480)) * (195 / 255)
        first, second = map(turn, rng.uniform(0, 2 * np.pi, 2))
        linear = rng.uniform(0.8, 1.4) * first @ np.diag([1, np.cos(np.radians(degrees))]) @ second
        image, truth = render(template, linear, rng.uniform(150, (490, 330)), background)
        yield template, image, [truth]


def industrial(data, number, whole):
    folder = data / "industrial"
    model = sx.train([sx.Example(folder / f"part{number}.png")], "rigid", workers=1)
    found = model.find(folder / f"scene{number}.png", min_score=0, workers=1)
    hits = (found.scores >= model.threshold).sum()
    return [f"scene{number}", whole, hits, found.scores[hits - 1], found.scores[hits:].max(initial=0)]


def tables(data):
    header = ["AP", "Precision", "Recall", "Median error, px"]
    finders = {"shapeext": rigid_hits, "SIFT + RANSAC": sift_hits}
    yield "Parts", ["Method", *header], [[name, *accuracy(scenes(data), f)] for name, f in finders.items()]

    sweep = ["Renderings", "Not exactly one hit", "Worst error, px", "Worst error, degrees"]
    yield "Clean parts over a sweep of angles", sweep, [angle_sweep(data)]

    rows = [industrial(data, 8, 3), industrial(data, 3, 36)]
    yield "Industrial scenes", ["Scene", "Whole parts", "Hits", "Lowest hit's score", "Next score"], rows

    finders = {"default": rigid_hits, "affine=True": lambda *images: rigid_hits(*images, affine=True)}
    rows = [
        [degrees, name, *accuracy(slanted_scenes(data, degrees), find)]
        for degrees in (30, 45)
        for name, find in finders.items()
    ]
    yield "Parts at a slant", ["Degrees", "Search", *header], rows
