"""Learning the paper's model: every region on an example is a feature."""

from typing import Any

import numpy as np

from shapeext.core.workers import thread_map
from shapeext.recognition.examples import Specimen
from shapeext.recognition.frames import Frames
from shapeext.recognition.hough import example_features
from shapeext.recognition.jurie_schmid.model import (
    ANNULUS,
    JurieSchmidModel,
    JurieSchmidParameters,
    region_search,
)
from shapeext.recognition.model import catalogue

_THRESHOLD = 0.25  # the paper gives none


def train_jurie_schmid(
    specimens: list[Specimen], negatives: list[Specimen], workers: int
) -> JurieSchmidModel:
    """Learn from checked examples; `train` is the public way in."""
    if negatives:
        raise ValueError("negatives cannot be used with method='jurie-schmid': the paper has none")

    def learn(specimen: Specimen) -> tuple[np.ndarray, np.ndarray]:
        return example_features(specimen, Frames.of_boxes(specimen.box[None]), region_search, ANNULUS)

    circles, descriptors = zip(*thread_map(learn, specimens, workers), strict=True)
    if bare := [each.name for each, own in zip(specimens, circles, strict=True) if not len(own)]:
        raise ValueError(f"{', '.join(bare)} has no contours to learn from")
    labels, arrays = catalogue(specimens)
    arrays |= {
        "feature_circles": np.concatenate(circles),
        "feature_examples": np.repeat(np.arange(len(specimens)), list(map(len, circles))),
        "descriptors": np.concatenate(descriptors),
    }
    return JurieSchmidModel(labels, _THRESHOLD, arrays, JurieSchmidParameters())


def from_format_1(arrays: dict[str, np.ndarray]) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """Return the arrays and parameters of a model that was stored in format 1."""
    return arrays, {
        "max_distance": 0.4,
        "matches_per_region": 5,
        "position_bandwidth": 0.15,
        "size_bandwidth": 0.25,
        "angle_bandwidth": 0.4,
        "smallest_object": 56,
        "most_regions": 30,
        "hypotheses": 50,
        "hypotheses_per_object": 15,
    }
