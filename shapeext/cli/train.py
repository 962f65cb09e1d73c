"""`shapeext train`"""

from argparse import ArgumentParser, Namespace
from collections import Counter
from dataclasses import replace
from pathlib import Path

import shapeext as sx
from shapeext.cli.common import add_output, add_workers, print_rows
from shapeext.cli.outputs import MODEL, add_output_path
from shapeext.core import checks
from shapeext.io.annotations import READ_FORMATS
from shapeext.io.files import IMAGE_SUFFIXES, list_images
from shapeext.recognition.training import METHODS


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "sources", type=Path, nargs="+", metavar="SOURCE", help="annotations, a folder of crops, or an image"
    )
    add_output_path(
        parser, "-o", "--output", kind=MODEL, required=True, metavar="MODEL", help="the file to write"
    )
    parser.add_argument("--method", choices=METHODS, default="category", help="default: %(default)s")
    parser.add_argument("--label", help="call all the examples this")
    parser.add_argument("--limit", type=int, metavar="N", help="use the first N examples of each label")
    parser.add_argument(
        "--negatives",
        type=Path,
        nargs="+",
        default=[],
        metavar="PATH",
        help="images or folders without the objects",
    )
    single = parser.add_argument_group("for one image")
    single.add_argument(
        "--box",
        type=float,
        nargs=4,
        action="append",
        metavar=("X0", "Y0", "X1", "Y1"),
        help="an object's left, top, right and bottom, in pixels; may be repeated",
    )
    single.add_argument("--mask", type=Path, metavar="IMAGE", help="nonzero on the object")
    single.add_argument("--reference", type=float, nargs=2, metavar=("X", "Y"), help="the point to report")
    annotated = parser.add_argument_group("for annotations")
    annotated.add_argument("--format", choices=[*READ_FORMATS, "crops"], help="default: by the files")
    annotated.add_argument("--images", type=Path, metavar="FOLDER", help="where their images are")
    add_output(parser, plot="draw what was learned from each example in this file")
    add_workers(parser)


def run(arguments: Namespace) -> None:
    examples = _examples(arguments)
    model = sx.train(examples, arguments.method, list_images(arguments.negatives), workers=arguments.workers)
    model.save(arguments.output)
    counts = Counter(example.label for example in examples)
    rows = [(label, counts[label], model.method, model.threshold, arguments.output) for label in model.labels]
    print_rows(["label", "examples", "method", "threshold", "model"], rows, arguments.json)
    if arguments.plot:
        from shapeext.plot.canvas import save_figure
        from shapeext.plot.models import plot_model

        save_figure(plot_model(model, examples), arguments.plot)


def _examples(arguments: Namespace) -> list[sx.Example]:
    def is_image(path: Path) -> bool:
        return path.suffix.lower() in IMAGE_SUFFIXES

    if (arguments.box or arguments.mask or arguments.reference) and [
        is_image(path) for path in arguments.sources
    ] != [True]:
        raise ValueError("--box, --mask and --reference need exactly one image as the source")
    examples = []
    for path in arguments.sources:
        if is_image(path):
            boxes = arguments.box or [None]
            examples += [
                sx.Example(path, box, arguments.mask, reference=arguments.reference) for box in boxes
            ]
        else:
            examples += sx.read_examples(path, images=arguments.images, format=arguments.format)
    if arguments.label is not None:
        examples = [replace(example, label=arguments.label) for example in examples]
    limit = len(examples) if arguments.limit is None else checks.integer("--limit", arguments.limit, 1)
    seen, kept = Counter[str](), []
    for example in examples:
        seen[example.label] += 1
        if seen[example.label] <= limit:
            kept.append(example)
    return kept
