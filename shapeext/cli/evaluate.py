"""`shapeext evaluate`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tqdm import tqdm

import shapeext as sx
from shapeext.cli.common import add_output, print_json, print_table
from shapeext.cli.outputs import MODEL, PLOT, add_output_path
from shapeext.cli.search_options import add_search_options, search_options
from shapeext.core import checks
from shapeext.io.annotations import READ_FORMATS


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path)
    parser.add_argument("annotations", type=Path, help="a file or folder of the true boxes")
    parser.add_argument("--format", choices=READ_FORMATS, help="default: by the files")
    parser.add_argument("--images", type=Path, metavar="FOLDER", help="where the annotated images are")
    parser.add_argument("--iou", type=float, default=0.5, help="overlap that counts (default: %(default)s)")
    parser.add_argument("--precision", type=float, metavar="P", help="choose the threshold that gives this")
    add_output_path(
        parser,
        "-o",
        "--output",
        kind=MODEL,
        updates="model",
        metavar="MODEL",
        help="save the model with that threshold",
    )
    add_output(parser, plot="draw precision against recall in this file")
    add_output_path(parser, "--errors", kind=PLOT, help="draw the worst misses and false alarms")
    add_search_options(parser)


def run(arguments: Namespace) -> None:
    if arguments.precision is not None:
        checks.number("--precision", arguments.precision, 0, 1)
    elif arguments.output:
        raise ValueError("--output needs --precision")
    model = sx.load_model(arguments.model)
    truths = sx.read_annotations(arguments.annotations, arguments.format, arguments.images)
    progress = tqdm(truths, unit="image", leave=False, disable=None)
    evaluation = sx.evaluate(model, progress, iou=arguments.iou, **search_options(arguments, model))
    threshold = (
        model.threshold if arguments.precision is None else evaluation.threshold_for(arguments.precision)
    )
    if arguments.output:
        model.with_threshold(threshold).save(arguments.output)

    curve = evaluation.curve([threshold, *(tenths / 10 for tenths in range(1, 10))])
    header = ["threshold", "precision", "recall", "false_positives_per_image"]
    rows = list(zip(*(column.tolist() for column in curve.columns().values()), strict=True))
    if arguments.json:
        summary = {"ap": evaluation.average_precision, "ap_by_label": evaluation.average_precisions}
        print_json(
            {
                **summary,
                "threshold": threshold,
                "curve": [dict(zip(header, row, strict=True)) for row in rows],
            }
        )
    else:
        print_table(["label", "AP"], evaluation.average_precisions.items())
        print(f"\nmean AP {evaluation.average_precision:.3f} on {len(truths)} images\n")
        print_table([*header, ""], [(*row, "<- in use" if row[0] == threshold else "") for row in rows])
    if arguments.plot or arguments.errors:
        from shapeext.plot.canvas import save_figure
        from shapeext.plot.evaluation import plot_errors, plot_precision_recall

        for path, plot in ((arguments.plot, plot_precision_recall), (arguments.errors, plot_errors)):
            if path:
                save_figure(plot(evaluation, threshold), path)
