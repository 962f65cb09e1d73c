"""What each ingredient of the category method adds."""

from dataclasses import replace

from benchmarks.categories import PROTOCOLS, mean_ap
from shapeext.recognition.category.model import CategoryModel
from shapeext.recognition.examples import load_specimen

WITHOUT = {
    "nothing": {},
    "edge orientation in descriptors": {"orientations": False},
    "whitening of descriptors": {"descriptor_ridge": 1e3},
    "more weight for confirmed features": {"agreement": 0},
    "votes in choosing finalists": {"vote_weight": 0},
    "whitening of templates": {"template_ridge": 1e3},
    "context round the box": {"context": 0},
    "jitter of examples": {"jitter": 0},
    "a template for each example": {"templates_per_shape": 1},
    "aligning the box": {"align": False},
    "parts that shift": {"shift_penalty": 1e3},
    "a ceiling on each part": {"part_ceiling": 1e3},
    "fine templates": {"fine_cells": CategoryModel.recipe.coarse_cells},
    "the prior on size": {"size_prior": 0},
}


def trainer(**changes):
    """Return a function that trains the category method with some of its constants changed."""
    kind = type("Variant", (CategoryModel,), {"recipe": replace(CategoryModel.recipe, **changes)})
    return lambda examples: kind.fit([load_specimen(example, "example") for example in examples], [], 1)


def tables(data):
    rows = (
        [name, *(mean_ap(data, kind, trainer(**changes)) for kind in PROTOCOLS)]
        for name, changes in WITHOUT.items()
    )
    yield "Mean AP without each ingredient", ["Without", *PROTOCOLS], rows
