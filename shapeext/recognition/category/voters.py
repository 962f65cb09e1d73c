"""Which of the examples' features vote, and how much each counts."""

import numpy as np

from shapeext.features.descriptors import Annulus
from shapeext.recognition.category._similarity import DIMENSIONS
from shapeext.recognition.category.background import background
from shapeext.recognition.category.recipe import Recipe
from shapeext.recognition.mean_shift import Window

ANNULUS = Annulus(rings=3, sectors=8, orientations=6, inner=0.5, outer=3.2)
WINDOW = Window(position=0.2, log_size=0.3, angle=0.45)
_WITNESSES = 4000  # features that are asked to confirm the others


def whitening(recipe: Recipe) -> np.ndarray:
    """Return the projection that gives clutter's main directions equal variance."""
    covariance = background().descriptor_covariance.astype(float)
    if not recipe.orientations:
        pooling = np.kron(np.eye(ANNULUS.rings * ANNULUS.sectors), np.ones((ANNULUS.orientations,) * 2))
        covariance = pooling @ covariance @ pooling / ANNULUS.orientations**2
    variances, directions = np.linalg.eigh(covariance)
    gains = (variances > 1e-9) / np.sqrt(abs(variances) + recipe.descriptor_ridge * variances.mean())
    projection = (directions * gains)[:, -DIMENSIONS:]
    return projection / np.sqrt(np.trace(projection.T @ covariance @ projection))


def choose_voters(
    vectors: np.ndarray, circles: np.ndarray, examples: np.ndarray, recipe: Recipe
) -> np.ndarray:
    """Return the weights of one shape's features; all but the best are 0.

    A feature counts for more when features like it on the other examples would have put the object in
    the right place through it.
    """
    chosen = np.zeros(len(circles))
    candidates = np.linspace(0, len(circles), min(len(circles), _WITNESSES), endpoint=False, dtype=int)
    vectors, circles, examples = vectors[candidates], circles[candidates], examples[candidates]
    similarity = vectors @ vectors.T * np.sqrt(DIMENSIONS) - recipe.least_similarity
    feature, witness = np.nonzero((similarity > 0) & (examples[:, None] != examples))
    sizes = circles[witness, 2] / circles[feature, 2]
    poses = np.column_stack(
        [circles[witness, :2] - sizes[:, None] * circles[feature, :2], np.log(sizes), 0 * sizes]
    )
    closeness = np.maximum(1 - WINDOW.distances(poses, np.zeros(4)), 0) ** 2
    support = np.bincount(feature, similarity[feature, witness] * closeness, len(vectors))
    weights = 1 + recipe.agreement * np.sqrt(support / (support.mean() + 1e-9))
    best = np.argsort(-weights, kind="stable")[: recipe.features_per_shape]
    chosen[candidates[best]] = weights[best] / np.linalg.norm(weights[best])
    return chosen
