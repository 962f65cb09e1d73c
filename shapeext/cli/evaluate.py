"""`shapeext evaluate`"""

import math
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from tqdm import tqdm

import shapeext as sx
from shapeext.cli.annotation_options import add_annotation_options, annotation_options
from shapeext.cli.common import add_output, cell_text, print_json, print_table
from shapeext.cli.feature_options import add_model_features, network
from shapeext.cli.outputs import MODEL, PLOT, add_output_path, check_outputs
from shapeext.cli.search_options import add_search_options, search_options
from shapeext.core import checks
from shapeext.core.records import Record
from shapeext.io.annotations import preferred_split
from shapeext.recognition.evaluation import GOALS

_CURVE_COLUMNS = "threshold", "precision", "recall", "false_positives_per_image"
_LABEL_COLUMNS = (
    "label",
    "threshold",
    "objects",
    "found",
    "correct",
    "ap",
    "precision",
    "recall",
    "f1",
    "count_error",
)
_TENTHS = [tenths / 10 for tenths in range(9, 0, -1)]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path)
    parser.add_argument("annotations", type=Path, help="a file or folder of the true boxes")
    parser.add_argument("--iou", type=float, default=0.5, help="overlap that counts (default: %(default)s)")
    goal = parser.add_mutually_exclusive_group()
    goal.add_argument(
        "--precision", type=float, metavar="P", help="choose each label's threshold to give this"
    )
    goal.add_argument("--best", choices=GOALS, help="choose it for the highest F1 or the least count error")
    add_output_path(
        parser,
        "-o",
        "--output",
        kind=MODEL,
        updates="model",
        metavar="MODEL",
        help="save the model with those",
    )
    add_output(parser, plot="draw precision against recall in this file")
    add_output_path(parser, "--errors", kind=PLOT, help="draw the worst misses and false alarms")
    add_annotation_options(parser, "val")
    add_model_features(parser)
    add_search_options(parser)


def run(arguments: Namespace) -> None:
    is_choosing = arguments.precision is not None or arguments.best is not None
    if arguments.precision is not None:
        checks.number("--precision", arguments.precision, 0, 1)
    if arguments.output and not is_choosing:
        raise ValueError("--output needs --precision or --best")
    model = sx.load_model(arguments.model, features=network(arguments))
    options = annotation_options(arguments)
    options["split"] = arguments.split or preferred_split(arguments.annotations, "val")
    truths = sx.read_annotations(arguments.annotations, **options)
    check_outputs(arguments, [truth.path for truth in truths])
    progress = tqdm(truths, unit="image", leave=False, disable=None)
    evaluation = sx.evaluate(model, progress, iou=arguments.iou, **search_options(arguments, model))
    if is_choosing:
        model = model.with_threshold(evaluation.thresholds_for(arguments.best, precision=arguments.precision))
    if arguments.output:
        model.save(arguments.output)
    (_print_json if arguments.json else _print_tables)(evaluation, model)
    if arguments.plot or arguments.errors:
        from shapeext.plot.canvas import save_figure
        from shapeext.plot.evaluation import plot_errors, plot_precision_recall

        for path, plot in ((arguments.plot, plot_precision_recall), (arguments.errors, plot_errors)):
            if path:
                save_figure(plot(evaluation, model.thresholds), path)


def _print_tables(evaluation: sx.Evaluation, model: sx.Model) -> None:
    report = evaluation.report(model.thresholds)
    print_table([{"ap": "AP", "f1": "F1"}.get(name, name) for name in _LABEL_COLUMNS], _rows(report))
    precision, recall, f1 = map(cell_text, report.pooled().values())
    print(f"\nmean AP {evaluation.average_precision:.3f} on {len(evaluation.paths)} images")
    print(f"all objects: precision {precision}, recall {recall}, F1 {f1}\n")
    print_table(_CURVE_COLUMNS, _rows(evaluation.curve(_TENTHS)))


def _print_json(evaluation: sx.Evaluation, model: sx.Model) -> None:
    report = evaluation.report(model.thresholds)
    curve = evaluation.curve(sorted({model.threshold, *_TENTHS}, reverse=True))
    print_json(
        {
            "ap": evaluation.average_precision,
            "ap_by_label": evaluation.average_precisions,
            **{name: _defined(value) for name, value in report.pooled().items()},
            "threshold": model.threshold,
            "thresholds": dict(model.thresholds),
            "labels": [dict(zip(_LABEL_COLUMNS, map(_defined, row), strict=True)) for row in _rows(report)],
            "curve": [dict(zip(_CURVE_COLUMNS, map(_defined, row), strict=True)) for row in _rows(curve)],
        }
    )


def _rows(record: Record) -> list[tuple[Any, ...]]:
    return list(zip(*(column.tolist() for column in record.columns().values()), strict=True))


def _defined(value: Any) -> Any:
    """JSON has no NaN."""
    return None if isinstance(value, float) and math.isnan(value) else value
