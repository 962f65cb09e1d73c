"""What to measure. Gauges are placed in the pixels of a training example's image."""

import math
from dataclasses import KW_ONLY, dataclass

import numpy as np

from shapeext.core import checks
from shapeext.inspection.calipers import Calipers
from shapeext.inspection.shapes import perpendicular

_FEWEST_CALIPERS, _MOST_CALIPERS = 8, 200
_FARTHEST = 1e7

Point = tuple[float, float]


@dataclass(frozen=True)
class Gauge:
    """What all gauges have.

    Attributes
    ----------
    name : str
    limits : (low, high), optional
        The values that pass: in millimetres if there is a calibration, else in pixels; angles in degrees.
    """

    name: str
    _: KW_ONLY
    limits: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name:
            raise TypeError(f"a gauge's name must be text, not {self.name!r}")
        if self.limits is not None:
            object.__setattr__(self, "limits", checks.interval(self._named("limits"), self.limits))

    def _named(self, field: str) -> str:
        return f"the {field} of gauge {self.name!r}"


@dataclass(frozen=True, kw_only=True)
class EdgeGauge(Gauge):
    """A gauge that looks at the image.

    Attributes
    ----------
    reach : float
        How many pixels an edge may be from where the gauge was placed.
    example : int
        The training example in whose image it is placed. It measures every part of that example's label.
    """

    reach: float = 5.0
    example: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.number(self._named("reach"), self.reach, 1, 200)
        checks.integer(self._named("example"), self.example)

    def calipers(self) -> list[Calipers]:
        """Return a row of calipers for each edge."""
        raise NotImplementedError

    def _check_points(self, *fields: str) -> None:
        for field in fields:
            given = getattr(self, field)
            if np.ndim(given) != 1 or len(given) != 2:
                raise TypeError(f"{self._named(field)} must be a point (x, y), not {given!r}")
            point = tuple(checks.number(self._named(field), each, -_FARTHEST, _FARTHEST) for each in given)
            object.__setattr__(self, field, point)
        if len(fields) == 2 and math.dist(*(getattr(self, field) for field in fields)) < 2:
            raise ValueError(f"{self._named('start and end')} must be at least 2 pixels apart")

    def _row(self, start: np.ndarray, end: np.ndarray, reach: float) -> Calipers:
        length = math.dist(start, end)
        points = np.linspace(start, end, _count(length))
        return Calipers(points, np.tile(perpendicular(end - start) / length, (len(points), 1)), reach)


@dataclass(frozen=True)
class LineGauge(EdgeGauge):
    """A straight edge from `start` to `end`. Its value is the straightness: the band that holds all of it."""

    start: Point
    end: Point

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_points("start", "end")

    def calipers(self) -> list[Calipers]:
        return [self._row(np.array(self.start), np.array(self.end), self.reach)]


@dataclass(frozen=True)
class WidthGauge(EdgeGauge):
    """The distance between two facing edges, one through `start` and one through `end`.

    Each edge is fitted over `breadth` pixels, and the width is taken square to them.
    """

    start: Point
    end: Point
    breadth: float = 20.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_points("start", "end")
        checks.number(self._named("breadth"), self.breadth, 2, _FARTHEST)

    def calipers(self) -> list[Calipers]:
        ends, width = np.array([self.start, self.end]), math.dist(self.start, self.end)
        half = perpendicular(ends[1] - ends[0]) * self.breadth / (2 * width)
        return [self._row(end - half, end + half, self.reach) for end in ends]


@dataclass(frozen=True)
class CircleGauge(EdgeGauge):
    """The diameter of a hole or a disc, or of the `arc` of one: degrees clockwise from the right."""

    centre: Point
    diameter: float
    arc: tuple[float, float] = (0.0, 360.0)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_points("centre")
        checks.number(self._named("diameter"), self.diameter, 3, _FARTHEST)
        first, last = checks.interval(self._named("arc"), self.arc, -360, 720)
        checks.number(self._named("arc's span"), last - first, 10, 360)
        object.__setattr__(self, "arc", (first, last))

    def calipers(self) -> list[Calipers]:
        (first, last), radius = np.radians(self.arc), self.diameter / 2
        count = _count(radius * (last - first))
        angles = first + (last - first) * (np.arange(count) + 0.5) / count
        normals = np.c_[np.cos(angles), np.sin(angles)]
        return [Calipers(self.centre + radius * normals, normals, min(self.reach, radius))]


@dataclass(frozen=True)
class DistanceGauge(Gauge):
    """The distance between two earlier gauges, given by name: circles' centres, lines, or widths' midlines.

    From a line it is taken square to that line; between two lines, from the second's middle.
    """

    first: str
    second: str


@dataclass(frozen=True)
class AngleGauge(Gauge):
    """The angle between two earlier lines, from 0 to 180 degrees, each running from its start to its end."""

    first: str
    second: str


def _count(length: float) -> int:
    return min(max(round(length) + 1, _FEWEST_CALIPERS), _MOST_CALIPERS)
