"""Parts with their verdicts, faults and measurements."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Polygon

from shapeext.core.geometry import box_corners, to_points
from shapeext.inspection.contours import Stretch
from shapeext.inspection.differences import Differences
from shapeext.inspection.measuring import Measurements
from shapeext.io.images import ImageLike
from shapeext.plot.canvas import image_figure
from shapeext.recognition.detections import Detections

_COLOURS = {"pass": "#00e676", "fail": "#ff5252", "cut": "#ffd740"}
_GAUGE, _CONTOUR = "#40c4ff", "#ffd740"
_CLEARANCE = 3  # pixels between a fault and its frame


def plot_inspection(
    image: ImageLike,
    found: Detections,
    verdicts: Sequence[str] | np.ndarray,
    faults: Differences,
    measured: Measurements | None = None,
    missing: Sequence[Stretch] = (),
) -> Figure:
    """Frame each part, numbered from 1, in the colour of its verdict, and mark what was found on it."""
    figure, axes = image_figure(image)
    for number, (corners, verdict) in enumerate(zip(to_points(found.corners), verdicts, strict=True), 1):
        axes.add_patch(Polygon(corners, fill=False, edgecolor=_COLOURS[verdict], linewidth=1.2))
        _caption(axes, corners[corners.sum(axis=1).argmin()], f"{number} {verdict}", _COLOURS[verdict])
    for stretch in missing:
        axes.plot(*stretch.points.T, color=_CONTOUR, linewidth=1.5, scalex=False, scaley=False)
    for box, kind in zip(faults.boxes + _CLEARANCE * np.array([-1, -1, 1, 1]), faults.kinds, strict=True):
        corners = to_points(box_corners(box))
        axes.add_patch(Polygon(corners, fill=False, edgecolor=_COLOURS["fail"], linewidth=1.5))
        _caption(axes, corners[0], kind, _COLOURS["fail"])
    for row in () if measured is None else measured[np.isfinite(measured.values)]:
        colour = _GAUGE if row.passed[0] else _COLOURS["fail"]
        axes.plot(*row.ends[0].T, ".-", color=colour, linewidth=1, markersize=4, scalex=False, scaley=False)
        _caption(axes, row.ends[0, row.ends[0, :, 1].argmin()], f"{row.names[0]} {row.values[0]:.2f}", colour)
    return figure


def _caption(axes: Axes, point: np.ndarray, text: str, colour: str) -> None:
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    x, y = point.clip((left, top + 0.025 * (bottom - top)), (right - 0.05 * (right - left), bottom))
    backing = {"facecolor": colour, "edgecolor": "none", "pad": 1}
    axes.text(x, y, text, va="bottom", fontsize=9, bbox=backing, parse_math=False)
