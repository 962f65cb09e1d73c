"""Pictures of a rigid model's contours: as learned, and as aligned to what was found."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from shapeext.io.images import ImageLike
from shapeext.plot.canvas import COLOURS, image_figure
from shapeext.recognition.detections import Detections
from shapeext.recognition.rigid.model import RigidModel


def plot_contour(model: RigidModel, image: ImageLike, example: int = 0) -> Figure:
    """Show the contour that was learned from a training example, and its reference point, on its image."""
    points = model.learned_contour(example)
    figure, axes = image_figure(image)
    _draw_points(axes, points, COLOURS[0], 4)
    axes.plot(*model.arrays["example_references"][example], "+", color=COLOURS[1], markersize=14)
    return figure


def draw_contours(axes: Axes, model: RigidModel, found: Detections) -> None:
    """Draw each detection's aligned contour on axes in the image's coordinates, one colour to a label."""
    for number, label in enumerate(model.labels):
        contours = model.contours(found[found.labels == label])
        if contours:
            _draw_points(axes, np.concatenate(contours), COLOURS[number % len(COLOURS)], 1.5)


def _draw_points(axes: Axes, points: np.ndarray, colour: str, size: float) -> None:
    axes.plot(*points.T, "o", color=colour, markersize=size, markeredgewidth=0, scalex=False, scaley=False)
