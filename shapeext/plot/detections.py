"""Detections, and the votes behind them."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Polygon

from shapeext.io.images import ImageLike
from shapeext.plot.canvas import COLOURS, draw_points, draw_regions, image_figure
from shapeext.recognition.detections import Detections
from shapeext.recognition.voting import Votes

_STRONGEST_VOTES = 4000
_STRONGEST_SUPPORTERS = 25


def plot_detections(
    image: ImageLike,
    found: Detections,
    *,
    supporters: Sequence[Votes] | None = None,
    contours: Sequence[np.ndarray] | None = None,
) -> Figure:
    """Draw boxes with their labels and scores, one colour a label.

    `supporters`, from a voting model, adds the regions that voted for each detection; `contours`, from
    a rigid one, adds each aligned contour.
    """
    figure, axes = image_figure(image)
    for i, colour in enumerate(_draw_boxes(axes, found)):
        if supporters is not None:
            votes = _strongest(supporters[i], _STRONGEST_SUPPORTERS)
            draw_regions(axes, votes.regions, colour, 0.7)
        if contours is not None:
            draw_points(axes, contours[i], colour, 1.2)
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


def _draw_boxes(axes: Axes, found: Detections) -> list[str]:
    _, numbers = np.unique(found.labels, return_inverse=True)
    colours = [COLOURS[number % len(COLOURS)] for number in numbers]
    for corners, label, score, colour in zip(
        found.corners - 0.5, found.labels, found.scores, colours, strict=True
    ):
        axes.add_patch(Polygon(corners, fill=False, edgecolor=colour, linewidth=1.5))
        x, y = corners[corners.sum(axis=1).argmin()].clip(0)
        backing = {"facecolor": colour, "edgecolor": "none", "pad": 1}
        axes.text(x, y, f"{label} {score:.2f}", va="top", fontsize=8, bbox=backing, parse_math=False)
    return colours


def _strongest(votes: Votes, count: int) -> Votes:
    return votes[np.argsort(-votes.weights, kind="stable")[:count]]
