"""What a model learned from each of its examples."""

import math
from collections.abc import Sequence

from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from shapeext.core.geometry import box_centres, to_points
from shapeext.io.preparing import prepare_image
from shapeext.plot.canvas import COLOURS, Plot, draw_points, show_patch
from shapeext.plot.detections import draw_marks
from shapeext.recognition.examples import Example
from shapeext.recognition.model import Model

_MOST_EXAMPLES = 20


def plot_model(model: Model, examples: Sequence[Example]) -> Figure:
    """Draw a rigid model's contours, or another's largest voting regions, in the boxes it was given."""
    shown = examples[:_MOST_EXAMPLES]
    columns = min(len(shown), 5)
    rows, inches = math.ceil(len(shown) / columns), max(3, 7 / columns)
    figure = Plot(figsize=(inches * columns, inches * rows), layout="constrained")
    for i, (example, box) in enumerate(zip(shown, model.arrays["example_boxes"], strict=False)):
        axes = figure.add_subplot(rows, columns, i + 1)
        show_patch(
            axes, prepare_image(example.image).pixels, box_centres(box), 0.6 * (box[2:] - box[:2]).max()
        )
        axes.set_title(example.label, parse_math=False)
        outline = Rectangle(tuple(to_points(box[:2])), *(box[2:] - box[:2]), fill=False, edgecolor=COLOURS[2])
        axes.add_patch(outline)
        draw_marks(axes, model.learned_marks(i), COLOURS[0], 3)
        draw_points(axes, model.arrays["example_references"][i, None], COLOURS[1], 14, "+")
    return figure
