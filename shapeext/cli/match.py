"""`shapeext match`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import numpy as np

import shapeext as sx
from shapeext.cli.common import add_output, add_workers, print_rows
from shapeext.core import checks


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("first", type=Path)
    parser.add_argument("second", type=Path)
    parser.add_argument("--oriented", action="store_true", help="allow for rotation")
    parser.add_argument("--affine", action="store_true", help="allow for a change of viewpoint")
    parser.add_argument("--features", type=int, metavar="N", help="use the N strongest of each image")
    parser.add_argument("--max-distance", type=float, metavar="D", help="largest chi-square distance, 0 to 1")
    parser.add_argument("--ratio", type=float, metavar="R", help="largest ratio to the second-best distance")
    parser.add_argument("--cross-check", action="store_true", help="keep only mutual nearest neighbours")
    parser.add_argument("--max-count", type=int, metavar="N", help="keep the N best")
    add_output(parser)
    add_workers(parser)


def run(arguments: Namespace) -> None:
    count = None if arguments.max_count is None else checks.integer("--max-count", arguments.max_count)
    first, second = (
        sx.extract_features(
            path,
            arguments.oriented,
            affine=arguments.affine,
            max_count=arguments.features,
            workers=arguments.workers,
        )
        for path in (arguments.first, arguments.second)
    )
    matches = sx.match_features(
        first,
        second,
        max_distance=arguments.max_distance,
        ratio=arguments.ratio,
        cross_check=arguments.cross_check,
        workers=arguments.workers,
    )[:count]
    a, b = first.regions[matches.pairs[:, 0]], second.regions[matches.pairs[:, 1]]
    rows = np.c_[a.centers, a.radii, b.centers, b.radii, matches.distances]
    print_rows(["x1", "y1", "radius1", "x2", "y2", "radius2", "distance"], rows.tolist(), arguments.json)
    if arguments.plot:
        from shapeext.plot.canvas import save_figure
        from shapeext.plot.features import plot_matches

        figure = plot_matches(arguments.first, arguments.second, first.regions, second.regions, matches)
        save_figure(figure, arguments.plot)
