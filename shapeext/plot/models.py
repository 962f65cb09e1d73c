"""What a model learned from each of its examples."""

import math
from collections.abc import Sequence

from matplotlib.figure import Figure
from matplotlib.patches import Circle, Rectangle

from shapeext.io.images import as_grey
from shapeext.plot.canvas import COLOURS, draw_points, show_patch
from shapeext.recognition.examples import Example
from shapeext.recognition.model import Model
from shapeext.recognition.rigid.model import RigidModel
from shapeext.recognition.voting import VotingModel

_MOST_EXAMPLES, _LARGEST_REGIONS = 20, 60


def plot_model(model: Model, examples: Sequence[Example]) -> Figure:
    """Draw a rigid model's contours, or another's largest voting regions, in the boxes it was given."""
    shown = examples[:_MOST_EXAMPLES]
    columns = min(len(shown), 5)
    rows, inches = math.ceil(len(shown) / columns), max(3, 7 / columns)
    figure = Figure(figsize=(inches * columns, inches * rows), layout="constrained")
    for i, (example, box) in enumerate(zip(shown, model.arrays["example_boxes"], strict=False)):
        axes = figure.add_subplot(rows, columns, i + 1)
        show_patch(axes, as_grey(example.image), (box[:2] + box[2:] - 1) / 2, 0.6 * (box[2:] - box[:2]).max())
        axes.set_title(example.label, parse_math=False)
        outline = Rectangle(tuple(box[:2] - 0.5), *(box[2:] - box[:2]), fill=False, edgecolor=COLOURS[2])
        axes.add_patch(outline)
        if isinstance(model, RigidModel):
            draw_points(axes, model.learned_contour(i), COLOURS[0], 3)
        elif isinstance(model, VotingModel):
            circles = model.learned_regions(i)
            for x, y, radius in circles[circles[:, 2].argsort()[-_LARGEST_REGIONS:]]:
                axes.add_patch(Circle((x, y), radius, fill=False, edgecolor=COLOURS[0], linewidth=0.7))
        draw_points(axes, model.arrays["example_references"][i, None], COLOURS[1], 14, "+")
    return figure
