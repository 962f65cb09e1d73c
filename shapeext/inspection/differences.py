"""What is missing, extra or changed on the parts that were found."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from shapeext.core import checks
from shapeext.core.geometry import box_centres, to_edges, transform_points
from shapeext.core.image import PreparedImage
from shapeext.core.records import Record
from shapeext.core.workers import count_workers, thread_map
from shapeext.inspection import standards
from shapeext.inspection.rectifying import check_hits, compose, invert
from shapeext.inspection.reference import Reference, View
from shapeext.inspection.variation import LEAST_TONE
from shapeext.io.images import ImageLike
from shapeext.io.preparing import prepare_image
from shapeext.recognition.detections import Detections
from shapeext.recognition.model import Model
from shapeext.recognition.rigid.model import RigidModel

THRESHOLD = 0.5
_CELL = 4  # pixels; faulty pixels in touching cells are one difference
# On a part with smooth edges, a speck of this area at full contrast scores 0.5. Rough parts need more.
_SPECK, _SPECK_PER_SQUARED_ROUGHNESS = 2.0, 8.0
_LEAST_MASS, _ROUGHEST = 0.4, 1.5


@dataclass(frozen=True, eq=False, repr=False)
class Differences(Record):
    """Places where parts are unlike their examples, worst first.

    Attributes
    ----------
    boxes : (N, 4) float
        ``(x0, y0, x1, y1)`` on the pixel edges of the searched image.
    scores : (N,) float
        From 0 to 1, growing with area and contrast. From 0.5 a difference counts as a fault.
    kinds : (N,) str
        "missing" where the background shows in place of the part, "extra" for the reverse, else "changed".
    areas : (N,) float
        In pixels of the searched image.
    hits : (N,) int
        The row of the detections that each belongs to.
    """

    boxes: np.ndarray
    scores: np.ndarray
    kinds: np.ndarray
    areas: np.ndarray
    hits: np.ndarray

    @property
    def positions(self) -> np.ndarray:
        """The points in the middle of the boxes."""
        return box_centres(self.boxes)


_NONE = Differences(np.empty((0, 4)), np.empty(0), np.empty(0, "U7"), np.empty(0), np.empty(0, int))


def find_differences(
    model: Model,
    image: ImageLike | PreparedImage,
    found: Detections,
    min_score: float | None = None,
    workers: int | None = None,
) -> Differences:
    """Compare each detection with the good examples of its label; `model.differences` is the usual way in.

    Examples
    --------
    >>> import shapeext as sx
    >>> from skimage import data
    >>> model = sx.train([sx.Example(data.horse())], "rigid")
    >>> holed = data.horse().copy()
    >>> holed[130:140, 180:190] = True
    >>> model.differences(holed, model.find(holed)).kinds.tolist()
    ['missing']
    """
    rigid, prepared = check_hits(model, found), prepare_image(image)
    min_score = THRESHOLD if min_score is None else checks.number("min_score", min_score, 0, 1)
    each = thread_map(
        lambda hit: _compare(rigid, prepared, found, hit), range(len(found)), count_workers(workers)
    )
    differences = Differences.concatenate([_NONE, *each])
    order = np.argsort(-differences.scores, kind="stable")
    return differences[order[differences.scores[order] >= min_score]]


def _compare(model: RigidModel, image: PreparedImage, found: Detections, hit: int) -> Differences:
    variation = standards.variation(model, int(found.examples[hit]))
    reference = variation.reference
    view = reference.view(image, found.transforms[hit])
    places, excess = variation.excess(view)
    if not len(places):
        return _NONE
    y, x = np.divmod(places, reference.shape[1])
    to_image = compose(found.transforms[hit], reference.transform)
    points = transform_points(to_image, np.c_[x, y])
    was, now = (abs(planes[0, y, x] - reference.background) for planes in (reference.planes, view.planes))
    own = (now < was) | ~_on_neighbours(model, found, hit, points)
    if not own.any():
        return _NONE
    x, y, points, excess = x[own], y[own], points[own], excess[own]

    groups, count = _groups(x, y, reference.shape)
    masses = np.bincount(groups, excess + LEAST_TONE)
    lows, highs = np.full((count, 2), np.inf), np.full((count, 2), -np.inf)
    np.minimum.at(lows, groups, points)
    np.maximum.at(highs, groups, points)
    pixel_area = abs(np.linalg.det(to_image[:, :2]))
    half = np.sqrt(pixel_area) / 2
    boxes = to_edges(np.c_[lows - half, highs + half]).clip(0, 2 * [image.width, image.height])
    # Blur spreads some of a speck's mass so thinly that it falls below the least tone.
    needed = max(_SPECK - math.tau * view.blur * LEAST_TONE, _LEAST_MASS)
    scores = masses / (masses + needed + _SPECK_PER_SQUARED_ROUGHNESS * min(view.roughness, _ROUGHEST) ** 2)
    kinds = _kinds(reference, view, x, y, groups)
    peaks = np.zeros(count)
    np.maximum.at(peaks, groups, excess)
    areas = np.bincount(groups, 2 * excess + LEAST_TONE >= peaks[groups]) * pixel_area  # at half the peak
    return Differences(boxes, scores, kinds, areas, np.full(count, hit))


def _groups(x: np.ndarray, y: np.ndarray, shape: tuple[int, ...]) -> tuple[np.ndarray, int]:
    cells = np.zeros((shape[0] // _CELL + 1, shape[1] // _CELL + 1), bool)
    cells[y // _CELL, x // _CELL] = True
    numbers, count = ndimage.label(cells, np.ones((3, 3)))
    return numbers[y // _CELL, x // _CELL] - 1, count


def _kinds(reference: Reference, view: View, x: np.ndarray, y: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Name each group by whether its tones moved towards the background's, or away from it."""
    areas = np.bincount(groups)
    was, now = (
        np.bincount(groups, each[0, y, x] - reference.background) / areas
        for each in (reference.planes, view.planes)
    )
    return np.where(
        abs(now) < 0.6 * abs(was), "missing", np.where(abs(was) < 0.6 * abs(now), "extra", "changed")
    )


def _on_neighbours(model: RigidModel, found: Detections, hit: int, points: np.ndarray) -> np.ndarray:
    """Return which points lie on other parts: one that reaches into this part's box is no fault of it."""
    covered = np.zeros(len(points), bool)
    if len(points):
        near = (found.boxes[:, :2] <= points.max(axis=0)) & (found.boxes[:, 2:] >= points.min(axis=0))
        for other in np.flatnonzero(near.all(axis=1)):
            if other != hit:
                reference = standards.reference(model, int(found.examples[other]))
                covered |= reference.covers(transform_points(invert(found.transforms[other]), points))
    return covered
