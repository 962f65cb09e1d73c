"""What a pretrained network's features add to a category model. Needs the `network` extra."""

from functools import partial

import numpy as np
import torch

import shapeext as sx
from benchmarks import categories
from benchmarks.things import FIVES, SETS, examples, figures, image, truths, with_means
from benchmarks.timing import milliseconds

NAME = "microsoft/resnet-18"


def accuracy(data, train):
    yield from with_means(
        [name, *np.mean([figures(data, name, train(examples(data, name, part))) for part in FIVES], axis=0)]
        for name in SETS
    )
    yield ["horses", categories.mean_ap(data, "horses", train), ""]


def tables(data):
    torch.set_num_threads(1)
    train = partial(sx.train, features=sx.Network(NAME), workers=1)
    yield "Things with ResNet-18", ["Set", "AP from five", "F1 from five"], accuracy(data, train)

    def times(name):
        given = examples(data, name, "five-a")
        model = train(given)
        pictures = [
            np.pad(image(truth.path), [(0, 480), (0, 640), (0, 0)], "reflect")[:480, :640]
            for truth in truths(data, name)[:5]
        ]
        (total,) = milliseconds(
            lambda: [model.find(picture, workers=1) for picture in pictures], seconds=0, least_rounds=1
        )
        return [name, total / len(pictures)]

    yield (
        "`find` with ResNet-18 at 640x480, ms",
        ["Set", "ms"],
        map(times, ("blood", "pedestrians", "raccoons")),
    )
