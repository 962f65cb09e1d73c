"""Few-shot detection: accuracy beside dlib and the paper's method."""

from dataclasses import replace
from functools import cache, partial

import dlib
import numpy as np

import shapeext as sx
from shapeext.io.images import as_grey

PROTOCOLS = {"horses": (5, False), "bicycles": (1, True), "cars": (10, True)}  # examples a model, and mirror

image = cache(sx.read_image)
colour = cache(partial(sx.read_image, colour=True))


@cache
def test_set(data, name):
    return sx.read_annotations(data / name / "test.json")


def training_groups(data, name, size=None):
    size = size or PROTOCOLS[name][0]
    examples = [replace(e, image=colour(e.image)) for e in sx.read_examples(data / name / "train.json")]
    return [examples[first : first + size] for first in range(0, len(examples), size)][:4]


def evaluation(data, name, model):
    options = {"mirror": PROTOCOLS[name][1], "min_score": 0, "workers": 1}
    return sx.score_detections((t, model.find(colour(t.path), **options)) for t in test_set(data, name))


def mean_ap(data, name, train, groups=None):
    return np.mean(
        [evaluation(data, name, train(g)).average_precision for g in groups or training_groups(data, name)]
    )


def train_dlib(examples, mirror):
    options = dlib.simple_object_detector_training_options()
    options.add_left_right_image_flips, options.C, options.num_threads = mirror, 5, 1
    # dlib sees only windows that fit inside the image, so it does far better with a border added.
    images = [np.pad(as_grey(example.image), 100, "edge") for example in examples]
    corners = [np.rint(np.add(example.box, (100, 100, 99, 99))).astype(int).tolist() for example in examples]
    return dlib.train_simple_object_detector(images, [[dlib.rectangle(*box)] for box in corners], options)


def dlib_objects(detector, truth, label):
    border = max(truth.size) // 4
    padded = np.pad(image(truth.path), border, "edge")
    doublings = int(min(truth.size) < 250)  # its window is 80 pixels
    found, scores, _ = dlib.simple_object_detector.run_multiple([detector], padded, doublings, -1.5)
    boxes = np.reshape([(r.left(), r.top(), r.right() + 1, r.bottom() + 1) for r in found], (-1, 4))
    boxes = (boxes - border).clip(0, truth.size * 2)
    inside = (boxes[:, 2:] > boxes[:, :2]).all(axis=1)
    return truth.with_objects(boxes[inside], label, np.array(scores)[inside])


def dlib_ap(data, name):
    precisions = []
    for examples in training_groups(data, name):
        detector = train_dlib(examples, PROTOCOLS[name][1])
        pairs = [(truth, dlib_objects(detector, truth, examples[0].label)) for truth in test_set(data, name)]
        precisions.append(sx.score_detections(pairs).average_precision)
    return np.mean(precisions)


def paper(examples):
    return sx.train(examples, "jurie-schmid")


def tables(data):
    rows = []
    for name, (size, _) in PROTOCOLS.items():
        models = [sx.train(examples) for examples in training_groups(data, name)]
        results = [evaluation(data, name, model) for model in models]
        points = [result.curve([model.threshold]) for result, model in zip(results, models, strict=True)]
        rows.append(
            [
                f"{name} from {size}",
                np.mean([result.average_precision for result in results]),
                np.mean([point.precision for point in points]),
                np.mean([point.recall for point in points]),
                dlib_ap(data, name),
                mean_ap(data, name, paper),
            ]
        )
    yield "Few-shot detection", ["Set", "AP", "Precision", "Recall", "dlib AP", "jurie-schmid AP"], rows

    def toys(kind):
        return [sx.read_examples(data / "eth80" / f"{kind}.json")]

    photographs = sorted((data / "photos").iterdir())[:20]
    cases = [
        ("horses from 20", "horses", training_groups(data, "horses", 20)),
        ("horses from 1", "horses", training_groups(data, "horses", 1)),
        ("horses from ETH-80's 10 toys", "horses", toys("horse")),
        ("cars from ETH-80's 10 toys", "cars", toys("car")),
    ]
    rows = [
        [title, mean_ap(data, name, sx.train, groups), mean_ap(data, name, paper, groups)]
        for title, name, groups in cases
    ]
    rows.append(
        [
            "horses from 5, with 20 negatives",
            mean_ap(data, "horses", lambda g: sx.train(g, negatives=photographs)),
            "",
        ]
    )
    yield "Other training sets", ["Set", "AP", "jurie-schmid AP"], rows
