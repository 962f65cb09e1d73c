"""`shapeext train`"""

import warnings
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from typing import Any

import shapeext as sx
from shapeext.cli.annotation_options import add_annotation_options, annotation_options
from shapeext.cli.common import add_dpi, add_output, add_workers, print_rows
from shapeext.cli.console import warn
from shapeext.cli.feature_options import add_features, network
from shapeext.cli.outputs import MODEL, add_output_path, check_outputs
from shapeext.core import checks
from shapeext.io.files import PICTURE_SUFFIXES
from shapeext.io.images import list_pages, pages_of
from shapeext.io.pages import split_page
from shapeext.recognition.examples import SkippedExample
from shapeext.recognition.lessons import lesson_in
from shapeext.recognition.training import METHODS


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "sources", type=Path, nargs="+", metavar="SOURCE", help="annotations, a folder of crops, or an image"
    )
    add_output_path(
        parser, "-o", "--output", kind=MODEL, required=True, metavar="MODEL", help="the file to write"
    )
    parser.add_argument("--method", choices=METHODS, help="default: category, or that of a file from teach")
    add_features(parser, "a pretrained network whose features to use too")
    parser.add_argument(
        "--label", action="append", help="call all the examples this, or give one for each --box"
    )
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
    add_annotation_options(parser, "train", "crops")
    add_dpi(parser)
    add_output(parser, plot="draw what was learned from each example in this file")
    add_workers(parser)


def run(arguments: Namespace) -> None:
    examples, negatives = _examples(arguments), list_pages(arguments.negatives, dpi=arguments.dpi)
    check_outputs(arguments, [*negatives, *{each.image for each in examples if isinstance(each.image, Path)}])
    lessons = list(filter(None, map(lesson_in, arguments.sources)))
    method = arguments.method or (lessons[0].settings.method if lessons else "category")
    rejected = [example for lesson in lessons for example in lesson.negatives()]
    with _noting_skipped() as skipped:
        model = sx.train(
            examples, method, [*rejected, *negatives], features=network(arguments), workers=arguments.workers
        )
    for lesson in lessons:
        model = lesson.with_own_thresholds(model)
    model.save(arguments.output)
    examples = [example for example in examples if example not in skipped]
    counts = Counter(example.label for example in examples)
    rows = [
        (label, counts[label], model.method, level, arguments.output)
        for label, level in model.thresholds.items()
    ]
    print_rows(["label", "examples", "method", "threshold", "model"], rows, arguments.json)
    if arguments.plot:
        from shapeext.plot.canvas import save_figure
        from shapeext.plot.models import plot_model

        save_figure(plot_model(model, examples), arguments.plot)


@contextmanager
def _noting_skipped() -> Iterator[set[sx.Example]]:
    """Report warnings as they come, and gather the examples that they name."""
    skipped = set()

    def note(message: Warning | str, *place: Any, **more: Any) -> None:
        warn(message)
        if isinstance(message, SkippedExample):
            skipped.add(message.example)

    with warnings.catch_warnings(action="always", category=SkippedExample):
        warnings.showwarning = note
        yield skipped


def _examples(arguments: Namespace) -> list[sx.Example]:
    pages = {path: pages_of(path, arguments.dpi) for path in arguments.sources if _is_image(path)}
    is_single = len(arguments.sources) == sum(map(len, pages.values())) == 1
    if (arguments.box or arguments.mask or arguments.reference) and not is_single:
        raise ValueError(
            "--box, --mask and --reference need exactly one image, or one page such as a.pdf#page=1"
        )
    examples = []
    for path in arguments.sources:
        if path in pages:
            examples += [
                sx.Example(page, box, arguments.mask, reference=arguments.reference)
                for page in pages[path]
                for box in arguments.box or [None]
            ]
        else:
            examples += sx.read_examples(path, **annotation_options(arguments))
    if labels := arguments.label:
        if len(labels) not in (1, len(arguments.box or ())):
            raise ValueError(f"give one --label, or one for each --box, not {len(labels)}")
        examples = [example.relabelled(label) for example, label in zip(examples, cycle(labels))]
    limit = len(examples) if arguments.limit is None else checks.integer("--limit", arguments.limit, 1)
    seen, kept = Counter[str](), []
    for example in examples:
        seen[example.label] += 1
        if seen[example.label] <= limit:
            kept.append(example)
    return kept


def _is_image(path: Path) -> bool:
    return split_page(path).file.suffix.lower() in PICTURE_SUFFIXES and not path.is_dir()
