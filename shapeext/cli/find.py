"""`shapeext find`"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

import shapeext as sx
from shapeext.cli.common import add_dpi, add_output, cell_text, images_in, json_text
from shapeext.cli.console import warn
from shapeext.cli.feature_options import add_model_features, network
from shapeext.cli.outputs import ANNOTATIONS, add_output_path, check_outputs, plot_paths
from shapeext.cli.scheduler import add_scheduler, executor_for
from shapeext.cli.search_options import add_search_options, search_options
from shapeext.io.annotations import WRITE_FORMATS, Export

_NUMBERS = ("score", "x0", "y0", "x1", "y1", "x", "y", "degrees", "scale", "visible")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path)
    parser.add_argument("images", type=Path, nargs="+", metavar="IMAGE", help="images, or folders of them")
    parser.add_argument("--min-score", type=float, metavar="S", help="default: the model's threshold")
    add_output(
        parser, plot="draw the detections in this file or, if it has no extension, this folder", folder=True
    )
    parser.add_argument("--count", action="store_true", help="print only how many of each label there are")
    parser.add_argument("--votes", action="store_true", help="also draw the regions that voted")
    add_output_path(
        parser, "--export", kind=ANNOTATIONS, folder=True, help="write the detections as annotations"
    )
    parser.add_argument(
        "--format", choices=WRITE_FORMATS, help="of the export (default: csv for .csv, else coco)"
    )
    parser.add_argument("--scores", action="store_true", help="end the lines of a YOLO export with the score")
    add_dpi(parser)
    add_model_features(parser)
    add_search_options(parser)
    add_scheduler(parser)


def run(arguments: Namespace) -> int:
    model = sx.load_model(arguments.model, features=network(arguments))
    paths = images_in(arguments.images, arguments.dpi)
    options = search_options(arguments, model)
    pictures = plot_paths(arguments.plot, paths) if arguments.plot else {}
    export = _export(arguments, paths)
    planned = export.rehearse(model.labels) if export else []
    check_outputs(arguments, paths, {"plot": pictures.values(), "export": planned})
    exported, failures, undrawn = [], 0, 0
    with executor_for(arguments) as executor:
        results = sx.find_many(model, paths, executor=executor, min_score=arguments.min_score, **options)
        print("[" if arguments.json else _line(["count"] if arguments.count else _NUMBERS, "label", "image"))
        progress = tqdm(results, total=len(paths), unit="image", leave=False, disable=len(paths) == 1 or None)
        for done, (path, result) in enumerate(zip(paths, progress, strict=True), 1):
            found = result.value
            if found is None:
                failures += 1
                warn(result.error)
            if arguments.json:
                entry = {"image": path, "error": result.error, **_report(model, found, arguments.count)}
                tqdm.write(json_text(entry) + ("," if done < len(paths) else "\n]"))
            elif found is not None:
                for numbers, label in _table(model, found, arguments.count):
                    tqdm.write(_line(numbers, label, path))
            sys.stdout.flush()
            if found is not None and result.size and export:
                exported.append(sx.Annotation(path, result.size).with_detections(found))
            if found is not None and pictures:
                try:
                    _draw(model, path, found, arguments.votes, pictures[path])
                except OSError as error:  # such as a name too long, which must not cost the other results
                    undrawn += 1
                    warn(f"cannot draw {path}: {error}")
    if export and exported:
        export.write(exported)
    if failures and len(paths) > 1:
        warn(f"{failures} of {len(paths)} images could not be searched")
    return 1 if failures or undrawn else 0


def _export(arguments: Namespace, paths: list[Path]) -> Export | None:
    if arguments.export is None:
        return None
    by_suffix = "csv" if arguments.export.suffix.lower() == ".csv" else "coco"
    return Export(arguments.export, arguments.format or by_suffix, paths, arguments.scores)


def _report(model: sx.Model, found: sx.Detections | None, count: bool) -> dict[str, Any]:
    if count:
        return {"counts": {} if found is None else _counts(model, found)}
    return {"detections": [] if found is None else _rows(found)}


def _table(model: sx.Model, found: sx.Detections, count: bool) -> list[tuple[list[float], str]]:
    if count:
        return [([number], label) for label, number in _counts(model, found).items()]
    return [
        ([row["score"], *row["box"], *row["position"], *(row[name] for name in _NUMBERS[-3:])], row["label"])
        for row in _rows(found)
    ]


def _counts(model: sx.Model, found: sx.Detections) -> dict[str, int]:
    return {label: int((found.labels == label).sum()) for label in model.labels}


def _rows(found: sx.Detections) -> list[dict[str, Any]]:
    columns = {
        "label": found.labels,
        "score": found.scores,
        "box": found.boxes,
        "position": found.positions,
        "degrees": np.degrees(found.angles),
        "scale": found.scales,
        "mirrored": found.mirrored,
        "visible": found.visible,
        "corners": found.corners,
        "transform": found.transforms,
        "example": found.examples,
    }
    return [{name: column[i].tolist() for name, column in columns.items()} for i in range(len(found))]


def _line(numbers: Any, label: str, image: object) -> str:
    """Columns of fixed width, since rows are printed as they come."""
    columns = " ".join(f"{cell_text(number):>8}" for number in numbers)
    return f"{columns}  {cell_text(label):10}  {cell_text(image)}"


def _draw(model: sx.Model, path: Path, found: sx.Detections, votes: bool, picture: Path) -> None:
    from shapeext.plot.canvas import save_figure
    from shapeext.plot.detections import plot_detections

    marks = [each if votes else each._replace(circles=each.circles[:0]) for each in model.marks(found)]
    picture.parent.mkdir(parents=True, exist_ok=True)
    save_figure(plot_detections(path, found, marks=marks), picture)
