"""Finding and counting from five boxes, on seven kinds of image."""

import time
from collections import Counter
from functools import cache, partial

import numpy as np

import shapeext as sx

SETS = ("blood", "cards", "drone-cars", "nuclei", "pedestrians", "raccoons", "trees")
TURNING = ("cards", "drone-cars")
FIVES = ("five-a", "five-b")

image = cache(partial(sx.read_image, colour=True))


@cache
def truths(data, name):
    return sx.read_annotations(data / "things" / name / "test.json")


def examples(data, name, part):
    return sx.read_examples(data / "things" / name / f"{part}.json")


def evaluation(data, name, model, workers=1):
    options = {"rotation": name in TURNING, "min_score": 0, "workers": workers}
    pairs = ((truth, model.find(image(truth.path), **options)) for truth in truths(data, name))
    return sx.score_detections(pairs, labels=model.labels)


def figures(data, name, model):
    result = evaluation(data, name, model)
    return result.average_precision, result.report(model.thresholds).pooled()["f1"]


def with_means(rows):
    rows = list(rows)
    return [*rows, ["mean", *np.mean([row[1:] for row in rows], axis=0)]]


def accuracy(data, name):
    five = np.mean([figures(data, name, sx.train(examples(data, name, part))) for part in FIVES], axis=0)
    every, start = examples(data, name, "train"), time.perf_counter()
    model = sx.train(every, workers=1)
    seconds = time.perf_counter() - start
    return [name, *five, *figures(data, name, model), seconds]


def beside_others(data):
    """Each label's AP alone, and when the others are taught too."""
    alone_aps, together = Counter(), Counter()
    for part in FIVES:
        given = examples(data, "blood", part)
        for label, ap in evaluation(data, "blood", sx.train(given)).average_precisions.items():
            own = sx.train([example for example in given if example.label == label])
            alone_aps[label] += evaluation(data, "blood", own).average_precision / len(FIVES)
            together[label] += ap / len(FIVES)
    return [[label, alone_aps[label], together[label]] for label in together]


def tables(data):
    header = ["Set", "AP from five", "F1 from five", "AP from all", "F1 from all", "Training on all, s"]
    yield "Things", header, with_means(accuracy(data, name) for name in SETS)
    yield (
        "Blood cells, each label alone and beside the others",
        ["Label", "AP alone", "AP beside"],
        beside_others(data),
    )
