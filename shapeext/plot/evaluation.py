"""How a model does on annotated images."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from shapeext.core.geometry import box_centres, box_sides, to_points
from shapeext.io.preparing import prepare_image
from shapeext.plot.canvas import COLOURS, Plot, show_patch
from shapeext.recognition.evaluation import Evaluation, Outcomes
from shapeext.recognition.options import Thresholds

_MOST_CURVES = 10  # as many as Matplotlib has colours


def plot_precision_recall(evaluation: Evaluation, threshold: Thresholds | None = None) -> Figure:
    """Draw precision against recall for the commonest labels, and mark their thresholds."""
    figure = Plot(figsize=(6, 5), layout="constrained")
    axes = figure.subplots()
    report = evaluation.report(threshold)
    annotated = report[report.objects > 0]
    shown = annotated[np.argsort(-annotated.objects, kind="stable")[:_MOST_CURVES]]
    lines, entries = [], []
    for row in shown:
        curve = evaluation.only(row.labels[0]).curve()
        lines += axes.plot(curve.recall, curve.precision)
        axes.plot(row.recall, row.precision, "o", color=lines[-1].get_color(), clip_on=False)
        entries.append(
            f"{row.labels[0][:24]}: AP {row.average_precision[0]:.2f}, threshold {row.thresholds[0]:.2f}"
        )
    axes.set(xlim=(0, 1), ylim=(0, 1.02), xlabel="recall", ylabel="precision")
    rest = f" ({len(shown)} of {len(annotated)} labels drawn)" if len(shown) < len(annotated) else ""
    axes.set_title(f"AP {evaluation.average_precision:.3f}{rest}")
    axes.grid(alpha=0.3)
    for text in axes.legend(lines, entries, loc="lower left", fontsize=8).get_texts():
        text.set_parse_math(False)
    return figure


def plot_errors(evaluation: Evaluation, threshold: Thresholds | None = None, count: int = 8) -> Figure:
    """Show `count` misses and `count` false alarms: the worst of each image, before a second from any."""
    figure = Plot(figsize=(1.8 * count, 4.8), layout="constrained")
    kinds = ("Misses", evaluation.misses(threshold)), ("False alarms", evaluation.false_alarms(threshold))
    for panel, (title, errors), colour in zip(
        figure.subfigures(2, squeeze=False)[:, 0], kinds, COLOURS, strict=False
    ):
        panel.suptitle(f"{title}: {len(errors)}", x=0.005, ha="left")
        for place, error in enumerate(_spread(errors, count), 1):
            axes, path = panel.add_subplot(1, count, place), evaluation.paths[error.images[0]]
            box, score = error.boxes[0], error.scores[0]
            show_patch(
                axes, prepare_image(path).pixels, box_centres(box), max(0.65 * box_sides(box).max(), 1)
            )
            corner = tuple(to_points(box[:2]))
            axes.add_patch(Rectangle(corner, *box_sides(box), fill=False, edgecolor=colour, linewidth=1.5))
            note = f"{score:.2f}" if error.correct[0] or title != "Misses" else "no candidate"
            axes.set_title(f"{path.name[-24:]}\n{error.labels[0][:18]}: {note}", fontsize=8, parse_math=False)
    return figure


def _spread(errors: Outcomes, count: int) -> Outcomes:
    """Pick from ranked errors, each time the worst of the images and then labels that were shown least."""
    repeats, picked = np.zeros(len(errors)), []
    for _ in range(min(count, len(errors))):
        picked.append(row := repeats.argmin())
        repeats += count * (errors.images == errors.images[row]) + (errors.labels == errors.labels[row])
        repeats[row] = np.inf
    return errors[np.array(picked, int)]
