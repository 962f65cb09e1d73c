"""Carrying gauges from an example to each part that was found, and reading them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from shapeext.core import checks
from shapeext.core.image import PreparedImage
from shapeext.core.records import Record
from shapeext.inspection import standards
from shapeext.inspection.calibration import Calibration
from shapeext.inspection.calipers import Calipers, EdgePoints, facing_bright, find_edge
from shapeext.inspection.gauges import AngleGauge, CircleGauge, DistanceGauge, EdgeGauge, Gauge, LineGauge
from shapeext.inspection.rectifying import check_hits, compose, invert
from shapeext.inspection.shapes import Circle, Line, fit_circle, fit_line, perpendicular
from shapeext.io.images import ImageLike
from shapeext.io.preparing import prepare_image
from shapeext.recognition.detections import Detections
from shapeext.recognition.model import Model
from shapeext.recognition.rigid.model import RigidModel

_FAINTEST = 0.1  # of the part's contrast: a weaker edge is taken for shading


@dataclass(frozen=True, eq=False, repr=False)
class Measurements(Record):
    """One row for each gauge on each part.

    Attributes
    ----------
    hits : (N,) int
        The row of the detections.
    names : (N,) str
    values : (N,) float
        NaN where an edge was not found.
    units : (N,) str
        "mm", "px" or "degrees".
    limits : (N, 2) float
        Infinite for a gauge that has none.
    ends : (N, 2, 2) float
        Two points of the searched image between which the value was taken, for drawing.
    """

    hits: np.ndarray
    names: np.ndarray
    values: np.ndarray
    units: np.ndarray
    limits: np.ndarray
    ends: np.ndarray

    @property
    def passed(self) -> np.ndarray:
        """Whether each value was measured, and is within its limits."""
        return (self.values >= self.limits[:, 0]) & (self.values <= self.limits[:, 1])


class _Placed(NamedTuple):
    """A gauge, the example that it is on, and its calipers there, facing the bright side."""

    gauge: Gauge
    example: int
    rows: list[Calipers]


class _Reading(NamedTuple):
    """All on the calibrated plane."""

    value: float = math.nan
    ends: np.ndarray = np.full((2, 2), math.nan)
    shape: Line | Circle | None = None


def measure(
    model: Model,
    image: ImageLike | PreparedImage,
    found: Detections,
    gauges: Iterable[Gauge],
    calibration: Calibration | float | None = None,
) -> Measurements:
    """Read gauges on each detection. `calibration` may be a number of millimetres per pixel.

    Examples
    --------
    >>> import shapeext as sx
    >>> y, x = np.mgrid[:100, :100]
    >>> disc = (30.5 - np.hypot(x - 50, y - 50)).clip(0, 1)
    >>> model = sx.train([sx.Example(disc)], "rigid")
    >>> gauge = sx.CircleGauge("disc", centre=(50, 50), diameter=58, limits=(5.9, 6.1))
    >>> measured = sx.measure(model, disc, model.find(disc), [gauge], calibration=0.1)
    >>> measured.values.round(2).tolist(), measured.passed.tolist()
    ([6.0], [True])
    """
    rigid, grey = check_hits(model, found), np.ascontiguousarray(prepare_image(image).grey)
    unit = "px" if calibration is None else "mm"
    if not isinstance(calibration, Calibration):
        calibration = Calibration.from_scale(1 if calibration is None else calibration)
    placed, labels, rows = place_gauges(rigid, gauges), rigid.arrays["example_labels"], []
    for hit, example in enumerate(found.examples.tolist()):
        reference, readings = standards.reference(rigid, example), dict[str, _Reading]()
        polarity, contrast = reference.deformer.contrast(
            grey, compose(found.transforms[hit], reference.transform)
        )
        for gauge, own, calipers in (each for each in placed if labels[each.example] == labels[example]):
            if isinstance(gauge, DistanceGauge | AngleGauge):
                reading = _relate(gauge, readings[gauge.first].shape, readings[gauge.second].shape)
            elif (between := standards.pose_between(rigid, own, example)) is None:
                reading = _Reading()
            else:
                sign = polarity * _relative_polarity(rigid, own, example, between)
                moved = [row.moved(compose(found.transforms[hit], between)) for row in calipers]
                edges = [
                    find_edge(grey, row._replace(normals=sign * row.normals), _FAINTEST * contrast)
                    for row in moved
                ]
                reading = (
                    _read(gauge, [edge for edge in edges if edge], calibration) if all(edges) else _Reading()
                )
            readings[gauge.name] = reading
            rows.append((hit, gauge, reading))
    ends = np.reshape([reading.ends for _, _, reading in rows], (-1, 2, 2))
    return Measurements(
        np.array([hit for hit, _, _ in rows], int),
        np.array([gauge.name for _, gauge, _ in rows], str),
        np.array([reading.value for _, _, reading in rows], float),
        np.array(["degrees" if isinstance(gauge, AngleGauge) else unit for _, gauge, _ in rows], str),
        np.reshape([gauge.limits or (-math.inf, math.inf) for _, gauge, _ in rows], (-1, 2)),
        calibration.to_pixels(ends),
    )


def place_gauges(model: RigidModel, gauges: Iterable[Gauge]) -> list[_Placed]:
    """Check gauges against each other and against the examples, on whose edges they must lie."""
    placed, labels = dict[str, _Placed](), model.arrays["example_labels"]
    for gauge in gauges:
        if not isinstance(gauge, EdgeGauge | DistanceGauge | AngleGauge):
            raise TypeError(f"gauges must be a list of gauges, not of {type(gauge).__name__}")
        if gauge.name in placed:
            raise ValueError(f"two gauges are named {gauge.name!r}")
        if isinstance(gauge, EdgeGauge):
            placed[gauge.name] = standards.keep(model, ("gauge", gauge), partial(_place, model, gauge))
            continue
        wanted, noun = (
            (LineGauge, "line") if isinstance(gauge, AngleGauge) else (EdgeGauge, "line, circle or width")
        )
        for name in gauge.first, gauge.second:
            if not isinstance(name, str) or name not in placed or not isinstance(placed[name].gauge, wanted):
                raise ValueError(f"gauge {gauge.name!r} refers to {name!r}, which is no earlier {noun}")
        if labels[placed[gauge.first].example] != labels[placed[gauge.second].example]:
            raise ValueError(f"gauge {gauge.name!r} joins gauges on parts of different labels")
        placed[gauge.name] = _Placed(gauge, placed[gauge.first].example, [])
    return list(placed.values())


def _place(model: RigidModel, gauge: EdgeGauge) -> _Placed:
    last = len(model.arrays["example_labels"]) - 1
    reference = standards.reference(
        model, checks.integer(f"the example of gauge {gauge.name!r}", gauge.example, 0, last)
    )
    rows = []
    for row in gauge.calipers():
        row = facing_bright(reference.planes[0], row.moved(invert(reference.transform)))
        edge = find_edge(reference.planes[0], row, _FAINTEST)
        if edge is None:
            raise ValueError(
                f"gauge {gauge.name!r} has no edge within {gauge.reach:g} pixels in example {gauge.example}: "
                "place it in the pixels of that example's image"
            )
        # Centring the calipers on the example's edge leaves the whole reach to the parts.
        nearest = np.linalg.norm(edge.points[:, None] - row.points, axis=2).argmin(axis=1)
        offset = np.median(((edge.points - row.points[nearest]) * row.normals[nearest]).sum(axis=1))
        rows.append(row._replace(points=row.points + offset * row.normals).moved(reference.transform))
    return _Placed(gauge, gauge.example, rows)


def _relative_polarity(model: RigidModel, source: int, target: int, between: np.ndarray) -> int:
    if source == target:
        return 1
    first, second = standards.reference(model, source), standards.reference(model, target)
    return first.deformer.contrast(
        second.planes[0], compose(invert(second.transform), compose(between, first.transform))
    )[0]


def _read(gauge: Gauge, edges: list[EdgePoints], calibration: Calibration) -> _Reading:
    points, pixel = calibration.to_millimetres(edges[0].points), calibration.pixel_size(edges[0].points[0])
    if isinstance(gauge, CircleGauge):
        centre, radius = fit_circle(points, pixel)
        radius += edges[0].blur * pixel**2 / (2 * max(radius, pixel))  # blur draws a curved edge inwards
        towards = (points[0] - centre) / np.linalg.norm(points[0] - centre)
        return _Reading(2 * radius, centre + np.outer([-radius, radius], towards), Circle(centre, radius))
    line = fit_line(points, pixel)
    if isinstance(gauge, LineGauge):
        along = (points[[0, -1]] - line.point) @ line.direction
        return _Reading(line.straightness, line.point + np.outer(along, line.direction), line)
    other = fit_line(calibration.to_millimetres(edges[1].points), pixel)
    direction = (line.direction + other.direction) / np.linalg.norm(line.direction + other.direction)
    middle = Line((line.point + other.point) / 2, direction, 0)
    width = abs((other.point - line.point) @ perpendicular(direction))
    return _Reading(width, middle.point + np.outer([-width / 2, width / 2], perpendicular(direction)), middle)


def _relate(gauge: Gauge, first: Line | Circle | None, second: Line | Circle | None) -> _Reading:
    if first is None or second is None:
        return _Reading()
    if isinstance(gauge, AngleGauge) and isinstance(first, Line) and isinstance(second, Line):
        sine, cosine = (each @ second.direction for each in (perpendicular(first.direction), first.direction))
        return _Reading(math.degrees(math.atan2(abs(sine), cosine)), np.array([first.point, second.point]))
    first, second = (
        (second, first) if isinstance(first, Circle) and isinstance(second, Line) else (first, second)
    )
    foot = first.point
    if isinstance(first, Line):
        foot = foot + first.direction * ((second.point - foot) @ first.direction)
    return _Reading(math.dist(foot, second.point), np.array([foot, second.point]))
