"""Which of the examples' features vote, and how much each counts."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from shapeext.core.workers import thread_map
from shapeext.recognition.category._similarity import DIMENSIONS, as_blocks, whiten
from shapeext.recognition.category.parameters import CategoryParameters, TrainingSettings
from shapeext.recognition.category.region_proposer import ANNULUS, BANDWIDTH, region_search
from shapeext.recognition.category.training.background import background
from shapeext.recognition.category.training.windows import evenly
from shapeext.recognition.examples import Specimen
from shapeext.recognition.frames import Frames
from shapeext.recognition.hough import example_features

_MOST_EXAMPLES = 40  # of a shape; they have many times the features that are kept
_WITNESSES = 4000  # features that are asked to confirm the others


def learn_voters(
    specimens: Sequence[Specimen],
    frames: Frames,
    members: Sequence[np.ndarray],
    parameters: CategoryParameters,
    settings: TrainingSettings,
    workers: int,
) -> dict[str, np.ndarray]:
    """Return the arrays of the features that vote, given the numbers of each shape's examples."""

    def learn(example: int) -> tuple[np.ndarray, np.ndarray]:
        describe = partial(ANNULUS.at_angle, angle=frames.angles[example])
        return example_features(
            specimens[example], frames[example], partial(region_search, parameters=parameters), describe
        )

    used = np.concatenate([rows[evenly(len(rows), _MOST_EXAMPLES)] for rows in members])
    each_circles, descriptors = zip(*thread_map(learn, used, workers), strict=True)
    owners, circles = np.repeat(used, list(map(len, each_circles))), np.concatenate(each_circles)
    mean, projection = background().descriptor_mean, _whitening(settings.descriptor_ridge)
    vectors = whiten(np.concatenate(descriptors), mean, as_blocks(projection))
    weights = np.zeros(len(owners))
    for rows in members:
        if (own := np.isin(owners, rows)).any():
            weights[own] = _weights(vectors[own], circles[own], owners[own], parameters, settings)
    voters = weights > 0
    return {
        "descriptor_mean": mean,
        "projection": projection,
        "feature_circles": circles[voters],
        "feature_examples": owners[voters],
        "feature_vectors": vectors[voters],
        "feature_weights": weights[voters],
    }


def _whitening(ridge: float) -> np.ndarray:
    """Return the projection that gives clutter's main directions equal variance."""
    covariance = background().descriptor_covariance.astype(float)
    variances, directions = np.linalg.eigh(covariance)
    gains = (variances > 1e-9) / np.sqrt(abs(variances) + ridge * variances.mean())
    projection = (directions * gains)[:, -DIMENSIONS:]
    return projection / np.sqrt(np.trace(projection.T @ covariance @ projection))


def _weights(
    vectors: np.ndarray,
    circles: np.ndarray,
    examples: np.ndarray,
    parameters: CategoryParameters,
    settings: TrainingSettings,
) -> np.ndarray:
    """Return the weights of one shape's features; all but the best are 0.

    A feature counts for more when features like it on the other examples would have put the object in
    the right place through it.
    """
    chosen, candidates = np.zeros(len(circles)), evenly(len(circles), _WITNESSES)
    vectors, circles, examples = vectors[candidates], circles[candidates], examples[candidates]
    similarity = vectors @ vectors.T * np.sqrt(DIMENSIONS) - parameters.least_similarity
    feature, witness = np.nonzero((similarity > 0) & (examples[:, None] != examples))
    sizes = circles[witness, 2] / circles[feature, 2]
    poses = np.column_stack(
        [circles[witness, :2] - sizes[:, None] * circles[feature, :2], np.log(sizes), 0 * sizes]
    )
    closeness = np.maximum(1 - BANDWIDTH.distances(poses, np.zeros(4)), 0) ** 2
    support = np.bincount(feature, similarity[feature, witness] * closeness, len(vectors))
    weights = 1 + settings.agreement * np.sqrt(support / (support.mean() + 1e-9))
    best = np.argsort(-weights, kind="stable")[: settings.features_per_shape]
    chosen[candidates[best]] = weights[best] / np.linalg.norm(weights[best])
    return chosen
