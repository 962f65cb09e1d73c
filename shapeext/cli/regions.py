"""`shapeext regions`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import numpy as np

import shapeext as sx
from shapeext.cli.common import add_output, add_workers, print_rows


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("image", type=Path)
    parser.add_argument("--max-count", type=int, metavar="N", help="keep the N strongest")
    parser.add_argument("--radius-range", type=float, nargs=2, metavar=("MIN", "MAX"), help="in pixels")
    parser.add_argument("--mask", type=Path, metavar="IMAGE", help="keep centres on its nonzero pixels")
    parser.add_argument("--weighted", action="store_true", help="weight edges by gradient magnitude")
    parser.add_argument("--affine", action="store_true", help="upgrade circles to ellipses")
    add_output(parser)
    add_workers(parser)


def run(arguments: Namespace) -> None:
    regions = sx.detect_regions(
        arguments.image,
        mask=arguments.mask,
        radius_range=arguments.radius_range,
        max_count=arguments.max_count,
        affine=arguments.affine,
        settings=sx.RegionSettings(weighted=arguments.weighted),
        workers=arguments.workers,
    )
    header = ["x", "y", "radius", "score", "degrees"]
    rows = np.c_[regions.centers, regions.radii, regions.scores, np.degrees(regions.angles)]
    if arguments.affine:
        header, rows = [*header, "xx", "xy", "yy"], np.c_[rows, regions.shapes.reshape(-1, 4)[:, [0, 1, 3]]]
    print_rows(header, rows.tolist(), arguments.json)
    if arguments.plot:
        from shapeext.plot.canvas import save_figure
        from shapeext.plot.features import plot_regions

        save_figure(plot_regions(arguments.image, regions), arguments.plot)
