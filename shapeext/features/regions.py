"""Scale-invariant shape regions: the maxima of saliency (Jurie and Schmid, section 2)."""

import math
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shapeext import _checks
from shapeext._records import Record
from shapeext._workers import count_workers, thread_pool
from shapeext.features._circles import fit_circles
from shapeext.features._edges import Contours
from shapeext.features._peaks import Level, maxima
from shapeext.features.affine import fit_ellipses, shape_matrices
from shapeext.features.edge_map import EdgeMap
from shapeext.features.edges import level_contours
from shapeext.features.saliency import circle_tables, level_saliency
from shapeext.features.scale_space import Grid, ScaleSpace
from shapeext.features.settings import DEFAULT_SETTINGS, RegionSettings, check_settings
from shapeext.io.images import ImageLike, as_grey, as_mask

# Turns a level's contours and (N, 4) circles of x, y, radius and angle on it into (N, D) float32 rows.
# An affine search passes (N, 6) ellipses.
Describe = Callable[[Contours, np.ndarray], np.ndarray]

_LARGEST_RADIUS = 0.6  # of the image's short side
_PIXELS_PER_WORKER = 40_000  # below this a thread costs more than it saves
_FULL_SALIENCY = np.iinfo(np.int16).max * np.iinfo(np.uint16).max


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
    return search_image(
        image, _no_description, affine, edges, mask, radius_range, max_count, settings, workers
    )[0]


def search_image(
    image: ImageLike,
    describe: Describe,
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
        edges=None if edges is None else EdgeMap(edges, grey),
        mask=None if mask is None else as_mask(mask, grey.shape),
        radius_range=None if radius_range is None else _checks.interval("radius_range", radius_range, 1),
        max_count=None if max_count is None else _checks.integer("max_count", max_count),
        settings=check_settings(settings),
        workers=count_workers(workers),
    )


def search(
    space: ScaleSpace,
    describe: Describe,
    *,
    affine: bool = False,
    edges: EdgeMap | None = None,
    mask: np.ndarray | None = None,
    radius_range: tuple[float, float] | None = None,
    max_count: int | None = None,
    settings: RegionSettings = DEFAULT_SETTINGS,
    workers: int = 1,
) -> tuple[Regions, np.ndarray]:
    """Return the regions and their descriptions, each made while its level's contours are at hand."""
    grids = _level_grids(space, radius_range, settings)
    workers = min(workers, 1 + grids[1].width * grids[1].height // _PIXELS_PER_WORKER)
    levels = _search_levels(space, grids, describe, affine, edges, settings, workers)

    circles = np.concatenate([found.circles for found in levels])
    scores = np.concatenate([found.saliencies for found in levels]) / _FULL_SALIENCY
    keep = scores >= settings.cut * scores.max(initial=0)
    keep[_repeated_strokes(circles, scores, np.concatenate([found.on_stroke for found in levels]))] = False
    if radius_range is not None:
        keep &= (circles[:, 2] >= radius_range[0]) & (circles[:, 2] <= radius_range[1])
    if mask is not None:
        x, y = np.clip(np.rint(circles[:, :2]), 0, (space.width - 1, space.height - 1)).astype(int).T
        keep &= mask[y, x]
    order = np.flatnonzero(keep)[np.argsort(-scores[keep], kind="stable")][:max_count]
    kept = circles[order]
    regions = Regions(kept[:, :2], kept[:, 2], scores[order], kept[:, 3], shape_matrices(kept))
    return regions, _gather_rows([found.descriptions for found in levels], order)


class _LevelRegions(NamedTuple):
    circles: np.ndarray
    saliencies: np.ndarray
    on_stroke: np.ndarray
    descriptions: np.ndarray


def _level_grids(
    space: ScaleSpace, radius_range: tuple[float, float] | None, settings: RegionSettings
) -> list[Grid]:
    """Return the levels to search, between two more that serve only as their neighbours."""

    def level(radius: float) -> float:
        return math.log(radius / settings.radius, settings.scale_step)

    first, last = 1, math.ceil(level(_LARGEST_RADIUS * min(space.width, space.height)))
    if radius_range is not None:
        first, last = round(level(radius_range[0])), min(last, round(level(radius_range[1])))
    if first > last:
        return [space.grid(max(space.width, space.height))] * 3  # one pixel, which has no region
    return [space.grid(settings.scale_step**number) for number in range(first - 1, last + 2)]


def _search_levels(
    space: ScaleSpace,
    grids: list[Grid],
    describe: Describe,
    affine: bool,
    edges: EdgeMap | None,
    settings: RegionSettings,
    workers: int,
) -> list[_LevelRegions]:
    circle = circle_tables(settings)
    strongest = 0  # so far: it only prunes what the final cut would drop

    def prepare(grid: Grid) -> Level:
        contours = edges.contours(grid, settings.weighted) if edges else level_contours(space, grid, settings)
        return Level(level_saliency(contours, circle, settings), grid)

    def find(*three_levels: Future[Level]) -> _LevelRegions:
        nonlocal strongest
        finer, own, coarser = (future.result() for future in three_levels)
        grid, contours, least = own.grid, own.saliency.contours, max(1, int(settings.cut * strongest))
        peaks = maxima(finer, own, coarser, settings.window, least)
        strongest = max(strongest, peaks[:, 2].max(initial=0))
        circles, on_stroke = fit_circles(
            contours, peaks, settings.radius, settings.locality * settings.radius
        )
        if affine:
            circles = fit_ellipses(contours, circles, settings.locality)
        # Smoothing with a variance of 4 / alpha^2 pulls a curved edge inwards by variance / (2 radius).
        circles[:, 2] += 2 / (settings.alpha**2 * settings.radius)
        descriptions = describe(contours, circles)
        circles[:, :3] *= grid.step
        circles[:, :2] += grid.x, grid.y
        return _LevelRegions(circles, peaks[:, 2], on_stroke, descriptions)

    # A level is searched some tasks after its neighbours were started, so that threads seldom wait, and
    # is freed as soon as nothing needs it.
    with thread_pool(workers) as pool:
        prepared: deque[Future[Level]] = deque()
        searches = []
        for number, grid in enumerate(grids):
            prepared.append(pool.submit(prepare, grid))
            while len(prepared) >= (3 if number == len(grids) - 1 else 2 + workers):
                searches.append(pool.submit(find, prepared.popleft(), prepared[0], prepared[1]))
        return [future.result() for future in searches]


def _repeated_strokes(circles: np.ndarray, scores: np.ndarray, on_stroke: np.ndarray) -> list[int]:
    """Each side of an outline gives a maximum, and all are fitted to its middle: list all but the best."""
    rows = np.flatnonzero(on_stroke)
    if len(rows) < 2:
        return []
    from scipy.spatial import KDTree  # slow to import, and photographs seldom need it

    rows = rows[np.argsort(-scores[rows], kind="stable")]
    twins = KDTree(circles[rows, :3]).query_ball_point(circles[rows, :3], 0.1 * circles[rows, 2])
    return [rows[rank] for rank, ranks in enumerate(twins) if min(ranks) < rank]


def _gather_rows(parts: list[np.ndarray], order: np.ndarray) -> np.ndarray:
    """Return ``np.concatenate(parts)[order]`` without holding a third copy."""
    rows = np.empty((len(order), parts[0].shape[1]), np.float32)
    destination = np.full(sum(map(len, parts)), -1)
    destination[order] = np.arange(len(order))
    for part, places in zip(
        parts, np.split(destination, np.cumsum([len(part) for part in parts])), strict=False
    ):
        rows[places[places >= 0]] = part[places >= 0]
    return rows


def _no_description(contours: Contours, circles: np.ndarray) -> np.ndarray:
    return np.empty((len(circles), 0), np.float32)
