"""How a model does on annotated images."""

from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from shapeext.io.images import as_grey
from shapeext.plot.canvas import COLOURS, show_patch
from shapeext.recognition.evaluation import Evaluation


def plot_precision_recall(evaluation: Evaluation, threshold: float) -> Figure:
    """Draw precision against recall over all labels, and mark `threshold`."""
    figure = Figure(figsize=(6, 5), layout="constrained")
    axes = figure.subplots()
    curve, point = evaluation.curve(), evaluation.curve([threshold])
    axes.plot(curve.recall, curve.precision)
    axes.plot(point.recall, point.precision, "o", label=f"threshold {threshold:.3f}")
    axes.set(xlim=(0, 1), ylim=(0, 1.02), xlabel="recall", ylabel="precision")
    axes.set_title(f"AP {evaluation.average_precision:.3f}")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower left")
    return figure


def plot_errors(evaluation: Evaluation, threshold: float, count: int = 8) -> Figure:
    """Show the `count` worst misses and the `count` most confident false alarms at `threshold`."""
    figure = Figure(figsize=(1.8 * count, 4.8), layout="constrained")
    kinds = ("Misses", evaluation.misses(threshold)), ("False alarms", evaluation.false_alarms(threshold))
    for panel, (title, errors), colour in zip(
        figure.subfigures(2, squeeze=False)[:, 0], kinds, COLOURS, strict=False
    ):
        panel.suptitle(f"{title}: {len(errors)}", x=0.005, ha="left")
        for i in range(min(count, len(errors))):
            axes, path = panel.add_subplot(1, count, i + 1), evaluation.paths[errors.images[i]]
            corner, sides = errors.boxes[i, :2] - 0.5, errors.boxes[i, 2:] - errors.boxes[i, :2]
            show_patch(axes, as_grey(path), corner + sides / 2, 0.65 * sides.max())
            axes.add_patch(Rectangle(tuple(corner), *sides, fill=False, edgecolor=colour, linewidth=1.5))
            score = f"{errors.scores[i]:.2f}" if errors.scores[i] or title != "Misses" else "no candidate"
            caption = f"{path.name[-24:]}\n{errors.labels[i][:18]}: {score}"
            axes.set_title(caption, fontsize=8, parse_math=False)
    return figure
