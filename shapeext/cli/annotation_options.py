"""The options of `read_annotations`, which `train` and `evaluate` share."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from shapeext.io.annotations import READ_FORMATS
from shapeext.io.formats.yolo.layout import SPLITS


def add_annotation_options(parser: ArgumentParser, split: str, *formats: str) -> None:
    group = parser.add_argument_group("for annotations")
    group.add_argument("--format", choices=[*READ_FORMATS, *formats], help="default: by the files")
    group.add_argument("--images", type=Path, metavar="FOLDER", help="where their images are")
    group.add_argument("--encoding", help="a legacy code page, such as cp1252 (default: Unicode)")
    group.add_argument("--label-column", metavar="NAME", help='of a CSV file, or "" if it has no labels')
    group.add_argument("--split", choices=SPLITS, help=f"of a YOLO data set's YAML (default: {split})")


def annotation_options(arguments: Namespace) -> dict[str, Any]:
    """Return the keywords for `read_annotations`."""
    return {name: vars(arguments)[name] for name in ("format", "images", "encoding", "label_column", "split")}
