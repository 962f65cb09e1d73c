"""What each ingredient of the category method adds, on all ten sets."""

from dataclasses import fields

import numpy as np

from benchmarks import categories, things
from shapeext.recognition.category.parameters import CategoryParameters, TrainingSettings
from shapeext.recognition.category.training.train import train_category
from shapeext.recognition.examples import load_specimens

WITHOUT = {
    "nothing": {},
    "region voting": {"hypotheses": 0},
    "sliding windows": {"windows": 0},
    "trust in appearance": {"appearance_trust": 0},
    "the figure": {"figure_trust": 0},
    "colour": {"colour_gain": 0},
    "box regression": {"fitting_steps": 0},
    "box voting": {"box_voting": 0},
    "hard negatives": {"hard_negatives": 0},
    "symmetries": {"mirror_symmetry": 9, "turn_symmetry": 9},
    "turning the examples": {"turn_examples": False},
    "priors on size and proportions": {"size_weight": 0, "aspect_weight": 0, "growth": 0},
    "parts that shift": {"shift_penalty": 1e3},
}


def trainer(**changes):
    """Return a function that trains the category method with some of its constants changed."""
    searching = {
        each.name: changes.pop(each.name) for each in fields(CategoryParameters) if each.name in changes
    }
    constants = CategoryParameters(**searching), TrainingSettings(**changes)
    return lambda examples: train_category(load_specimens(examples), [], 1, None, *constants)


def precisions(data, train):
    def from_five(name):
        models = (train(things.examples(data, name, part)) for part in things.FIVES)
        return np.mean([things.evaluation(data, name, model).average_precision for model in models])

    def from_two_groups(name):
        return categories.mean_ap(data, name, train, categories.training_groups(data, name)[:2])

    return [*map(from_five, things.SETS), *map(from_two_groups, categories.PROTOCOLS)]


def tables(data):
    table = np.array([precisions(data, trainer(**changes)) for changes in WITHOUT.values()])
    # Each set gets the variant that is best on the other nine.
    chosen = (table.sum(axis=1, keepdims=True) - table).argmax(axis=0)
    rows = [
        *zip(WITHOUT, table, strict=True),
        ("whichever the other sets choose", table[chosen, range(len(chosen))]),
    ]
    header = ["Without", *things.SETS, *categories.PROTOCOLS, "mean"]
    yield "Mean AP without each ingredient", header, [[name, *row.round(2), row.mean()] for name, row in rows]
