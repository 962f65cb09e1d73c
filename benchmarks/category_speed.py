"""Speed of category detection and training, beside SIFT's extraction alone and dlib's detector."""

from dataclasses import replace

import cv2
import numpy as np

import shapeext as sx
from benchmarks.categories import PROTOCOLS, image, test_set, train_dlib, training_groups
from benchmarks.timing import milliseconds


def ten_labels(data):
    """Ten labels of four or five examples each, from seven kinds of object."""
    groups = training_groups(data, "horses") + [g[:5] for g in training_groups(data, "cars")[:1]]
    groups += training_groups(data, "bicycles", 5)[:1]
    groups += [
        sx.read_examples(data / "eth80" / f"{kind}.json")[:5] for kind in ("car", "cow", "cup", "horse")
    ]
    return [replace(example, label=str(number)) for number, group in enumerate(groups) for example in group]


def times(data, name, many):
    examples, mirror = training_groups(data, name)[0], PROTOCOLS[name][1]
    images = [image(truth.path) for truth in test_set(data, name)[::4]]
    model, sift = sx.train(examples), cv2.SIFT_create()
    peer = train_dlib(training_groups(data, "horses")[0], False)
    # dlib's window has the area of an 80 pixel square, so one doubling lets it find objects as small as ours.
    sides = np.array([np.subtract(example.box[2:], example.box[:2]) for example in examples])
    from_80 = 80 * np.sqrt(sides.max(axis=1) / sides.min(axis=1)).max(), 10**4  # as longer sides
    calls = [
        lambda grey: model.find(grey, mirror=mirror, workers=1),
        lambda grey: sift.detectAndCompute(grey, None),
        lambda grey: peer(grey, 1),
        lambda grey: model.find(grey, mirror=mirror, size_range=from_80, workers=1),
        lambda grey: peer(grey, 0),
        lambda grey: many.find(grey, mirror=mirror, workers=1),
    ]
    each = np.divide(
        milliseconds(*(lambda call=call: list(map(call, images)) for call in calls)), len(images)
    )
    return [name, *each, each[-1] / each[0], *milliseconds(lambda: sx.train(examples, workers=1))]


def tables(data):
    many = sx.train(ten_labels(data))
    header = [
        "Set",
        "find",
        "SIFT",
        "dlib from 40 px",
        "find from 80 px",
        "dlib from 80 px",
        "10 labels",
        "ratio",
        "train",
    ]
    yield "Category detection, ms an image", header, [times(data, name, many) for name in PROTOCOLS]
