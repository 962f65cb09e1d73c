"""Detections, and the votes behind them."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Patch, Polygon

from shapeext.core.geometry import to_points
from shapeext.io.images import ImageLike
from shapeext.plot.canvas import COLOURS, draw_points, draw_regions, image_figure
from shapeext.recognition.detections import Detections
from shapeext.recognition.hough import Votes
from shapeext.recognition.model import Marks

_STRONGEST_VOTES = 4000
_STRONGEST_SUPPORTERS = 25
_LARGEST_CIRCLES = 60
_KEY_COLUMNS = 4


def plot_detections(
    image: ImageLike,
    found: Detections,
    *,
    supporters: Sequence[Votes] | None = None,
    contours: Sequence[np.ndarray] | None = None,
    marks: Sequence[Marks] | None = None,
) -> Figure:
    """Draw boxes with their scores, one colour a label, over a key that counts each label.

    `marks`, from ``model.marks(found)``, adds the evidence for each detection. `supporters`, from a voting
    model, adds the regions that voted for it, and `contours`, from a rigid one, its aligned contour.
    """
    labels, numbers, counts = np.unique(found.labels, return_inverse=True, return_counts=True)
    colours = [COLOURS[number % len(COLOURS)] for number in range(len(labels))]
    figure, axes = image_figure(image, footer=0.1 + 0.2 * max(1, math.ceil(len(labels) / _KEY_COLUMNS)))
    entries = [f"{count} x {label}" for count, label in zip(counts, labels, strict=True)]
    _draw_key(figure, entries or ["nothing found"], colours or ["white"])
    # The best go last, so that weaker ones do not cover them.
    for i in np.argsort(found.scores, kind="stable"):
        colour, name = colours[numbers[i]], f"{found.labels[i]} " if len(labels) > 1 else ""
        _draw_box(axes, to_points(found.corners[i]), f"{name}{found.scores[i]:.2f}", colour)
        if supporters is not None:
            votes = _strongest(supporters[i], _STRONGEST_SUPPORTERS)
            draw_regions(axes, votes.regions, colour, 0.7)
        if contours is not None:
            draw_points(axes, contours[i], colour, 1.2)
        if marks is not None:
            draw_marks(axes, marks[i], colour, 1.2)
    return figure


def plot_votes(image: ImageLike, votes: Votes, supporters: Sequence[Votes] = ()) -> Figure:
    """Mark the centres that the strongest votes name, and join each detection's supporters to theirs."""
    figure, axes = image_figure(image)
    votes = _strongest(votes, _STRONGEST_VOTES)
    sizes = 30 * votes.weights / votes.weights.max(initial=1e-9)
    axes.scatter(votes.poses[:, 0], votes.poses[:, 1], s=sizes, color=COLOURS[3], alpha=0.5, linewidths=0)
    for group in supporters:
        best = _strongest(group, _STRONGEST_SUPPORTERS)
        lines = list(np.stack([best.regions.centers, best.poses[:, :2]], axis=1))
        axes.add_collection(LineCollection(lines, colors=COLOURS[1], linewidths=0.8), autolim=False)
        draw_regions(axes, best.regions, COLOURS[0], 0.8)
    return figure


def draw_marks(axes: Axes, marks: Marks, colour: str, size: float) -> None:
    """Draw contour points of this size, and the largest circles."""
    draw_points(axes, marks.points, colour, size)
    for x, y, radius in marks.circles[marks.circles[:, 2].argsort()[-_LARGEST_CIRCLES:]]:
        axes.add_artist(Circle((x, y), radius, fill=False, edgecolor=colour, linewidth=0.7))


def _draw_box(axes: Axes, corners: np.ndarray, caption: str, colour: str) -> None:
    """Put the caption above the box, where it hides none of the object, unless the image ends there."""
    axes.add_patch(Polygon(corners, fill=False, edgecolor=colour, linewidth=1.5))
    x, y = corners[np.lexsort((corners[:, 0], corners[:, 1].round()))[0]]
    backing = {"facecolor": colour, "edgecolor": "none", "pad": 1}
    text = axes.text(max(x, 0), max(y, 0), caption, va="bottom", fontsize=7, bbox=backing, parse_math=False)
    extent = text.get_window_extent()
    if extent.y1 > axes.bbox.y1:
        text.set_verticalalignment("top")
    if extent.x1 > axes.bbox.x1:
        text.set(x=axes.get_xlim()[1], horizontalalignment="right")


def _draw_key(figure: Figure, entries: Sequence[str], colours: Sequence[str]) -> None:
    patches = [Patch(color=colour) for colour in colours]
    key = figure.legend(
        patches, entries, loc="lower left", ncols=_KEY_COLUMNS, fontsize=9, frameon=False, borderaxespad=0.1
    )
    for text in key.get_texts():
        text.set_parse_math(False)


def _strongest(votes: Votes, count: int) -> Votes:
    return votes[np.argsort(-votes.weights, kind="stable")[:count]]
