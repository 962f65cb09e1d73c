"""Scale-invariant shape regions: the maxima of saliency (Jurie and Schmid, section 2)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from shapeext.core import checks
from shapeext.core.records import Record
from shapeext.core.scale_space import ScaleSpace
from shapeext.core.workers import count_workers
from shapeext.features._edges import Contours
from shapeext.features._levels import gather_rows
from shapeext.features.affine import shape_matrices
from shapeext.features.edges import level_tracing
from shapeext.features.given_edges import GivenEdges
from shapeext.features.levels import Describe, Maxima, level_grids, search_levels
from shapeext.features.settings import DEFAULT_SETTINGS, RegionSettings, check_settings
from shapeext.io.images import ImageLike, as_grey, as_mask

FULL_SALIENCY = np.iinfo(np.int16).max * np.iinfo(np.uint16).max


@dataclass(frozen=True, eq=False, repr=False)
class Regions(Record):
    """Circles that contours support, strongest first.

    Attributes
    ----------
    centers : (N, 2) float
    radii : (N,) float
    scores : (N,) float
        Saliency from 0 to 1; a complete circle scores about 0.5.
    angles : (N,) float
        Dominant direction of the supporting contours' outward normals, from -pi to pi.
    shapes : (N, 2, 2) float
        Symmetric, with a determinant of 1: a region's outline is ``center + radius * shape @ u`` for unit
        vectors u, among which its angle is measured. The identity unless `affine` was asked for.
    """

    centers: np.ndarray
    radii: np.ndarray
    scores: np.ndarray
    angles: np.ndarray
    shapes: np.ndarray


def detect_regions(
    image: ImageLike,
    *,
    affine: bool = False,
    edges: ImageLike | None = None,
    mask: ImageLike | None = None,
    radius_range: tuple[float, float] | None = None,
    max_count: int | None = None,
    settings: RegionSettings = DEFAULT_SETTINGS,
    workers: int | None = None,
) -> Regions:
    """Find the salient convex arrangements of contours in an image.

    Parameters
    ----------
    image
        An array, a path or a PIL image.
    affine
        Upgrade each circle to the ellipse that its contours support best, for views at a slant.
    edges
        Your own thin edge map, nonzero on edges and of the image's size, in place of the built-in one.
    mask
        Keep only regions whose centre is on a nonzero pixel.
    radius_range
        Smallest and largest radius in pixels. The default runs from just over ``settings.radius`` to
        0.6 of the image's short side; a smaller first value enlarges the image.
    max_count
        Keep only this many of the strongest.
    settings
        The paper's constants.
    workers
        Threads; by default, one per usable core.
    """
    return search_image(image, None, affine, edges, mask, radius_range, max_count, settings, workers)[0]


def search_image(
    image: ImageLike,
    describe: Describe | None,
    affine: bool,
    edges: ImageLike | None,
    mask: ImageLike | None,
    radius_range: tuple[float, float] | None,
    max_count: int | None,
    settings: RegionSettings,
    workers: int | None,
) -> tuple[Regions, np.ndarray]:
    """Check a user's arguments, then `search`."""
    grey = as_grey(image)
    return search(
        ScaleSpace(grey),
        describe,
        affine=bool(affine),
        edges=None if edges is None else GivenEdges(edges, grey),
        mask=None if mask is None else as_mask(mask, grey.shape),
        radius_range=None if radius_range is None else checks.interval("radius_range", radius_range, 1),
        max_count=None if max_count is None else checks.integer("max_count", max_count),
        settings=check_settings(settings),
        workers=count_workers(workers),
    )


def search(
    space: ScaleSpace,
    describe: Describe | None,
    *,
    affine: bool = False,
    edges: GivenEdges | None = None,
    mask: np.ndarray | None = None,
    radius_range: tuple[float, float] | None = None,
    max_count: int | None = None,
    settings: RegionSettings = DEFAULT_SETTINGS,
    workers: int = 1,
) -> tuple[Regions, np.ndarray]:
    """Return the regions and their descriptions."""
    grids = level_grids(space, radius_range, settings)
    tracings: list[Callable[[], Contours]] = [
        partial(edges.contours, grid, settings.weighted) if edges else level_tracing(space, grid, settings)
        for grid in grids
    ]
    found = search_levels(tracings, grids, describe, affine, settings, workers)
    scores = found.saliencies / FULL_SALIENCY
    keep = scores >= settings.cut * scores.max(initial=0)
    if mask is not None:
        x, y = np.clip(np.rint(found.circles[:, :2]), 0, (space.width - 1, space.height - 1)).astype(int).T
        keep &= mask[y, x]
    return ranked_regions(found, keep, radius_range, max_count)


def ranked_regions(
    found: Maxima, keep: np.ndarray, radius_range: tuple[float, float] | None, max_count: int | None = None
) -> tuple[Regions, np.ndarray]:
    """Return the distinct regions among the maxima to `keep`, strongest first, and their descriptions."""
    circles, scores = found.circles, found.saliencies / FULL_SALIENCY
    keep[_repeated_strokes(circles, scores, found.on_stroke)] = False
    if radius_range is not None:
        keep &= (circles[:, 2] >= radius_range[0]) & (circles[:, 2] <= radius_range[1])
    order = np.flatnonzero(keep)[np.argsort(-scores[keep], kind="stable")][:max_count]
    kept = circles[order]
    regions = Regions(kept[:, :2], kept[:, 2], scores[order], kept[:, 3], shape_matrices(kept))
    return regions, gather_rows(found.descriptions, order)


def _repeated_strokes(circles: np.ndarray, scores: np.ndarray, on_stroke: np.ndarray) -> list[int]:
    """Each side of an outline gives a maximum, and all are fitted to its middle: list all but the best."""
    rows = np.flatnonzero(on_stroke)
    if len(rows) < 2:
        return []
    from scipy.spatial import KDTree  # slow to import, and photographs seldom need it

    rows = rows[np.argsort(-scores[rows], kind="stable")]
    twins = KDTree(circles[rows, :3]).query_ball_point(circles[rows, :3], 0.1 * circles[rows, 2])
    return [rows[rank] for rank, ranks in enumerate(twins) if min(ranks) < rank]
