"""The options of `Model.find`, which `find` and `evaluate` share."""

import math
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from shapeext.cli.common import add_workers
from shapeext.recognition.model import Model
from shapeext.recognition.rigid.options import RigidOptions

_RIGID_FLAGS = ("scale_range", "appearance", "no_stretch", "polarity", "affine")


def add_search_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("what to look for")
    turning = group.add_mutually_exclusive_group()
    turning.add_argument(
        "--rotation", action="store_const", const=True, help="any angle (default for rigid models)"
    )
    turning.add_argument("--upright", dest="rotation", action="store_const", const=False, help="no rotation")
    turning.add_argument("--degrees", type=float, nargs=2, metavar=("MIN", "MAX"), help="a range, clockwise")
    group.add_argument("--mirror", action="store_true", help="mirror images too")
    group.add_argument(
        "--size-range", type=float, nargs=2, metavar=("MIN", "MAX"), help="longer side, in pixels"
    )
    group.add_argument("--mask", type=Path, metavar="IMAGE", help="keep centres on its nonzero pixels")
    group.add_argument("--max-count", type=int, metavar="N", help="keep the N best of each image")
    group.add_argument("--max-overlap", type=float, metavar="SHARE", help="of the smaller of two boxes")
    rigid = parser.add_argument_group("for rigid models")
    rigid.add_argument(
        "--scale-range", type=float, nargs=2, metavar=("MIN", "MAX"), help="relative to the example"
    )
    rigid.add_argument("--appearance", action="store_true", help="tones and colours must be the example's")
    rigid.add_argument("--no-stretch", action="store_true", help="proportions must be the example's")
    rigid.add_argument("--polarity", action="store_true", help="dark and light must be as in the example")
    rigid.add_argument("--affine", action="store_true", help="allow for a slant")
    add_workers(parser)


def search_options(arguments: Namespace, model: Model) -> dict[str, Any]:
    """Return the keywords for `Model.find`."""
    given = vars(arguments)
    rigid = {name: given[name] for name in _RIGID_FLAGS if given[name]}
    if rigid and model.option_type is not RigidOptions:
        raise ValueError(
            f"--{next(iter(rigid)).replace('_', '-')} needs a rigid model, not a {model.method} one"
        )
    if rigid.pop("no_stretch", False):
        rigid["stretch"] = False
    rotation = tuple(map(math.radians, arguments.degrees)) if arguments.degrees else arguments.rotation
    shared = {
        name: given[name] for name in ("mirror", "size_range", "mask", "max_count", "max_overlap", "workers")
    }
    return {"rotation": rotation, **shared, **rigid}
