"""shapeext spectrum"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import numpy as np

from shapeext.cli.common import (
    add_dpi,
    add_output,
    add_workers,
    cell_text,
    images_in,
    print_json,
    print_table,
)
from shapeext.retrieval.describing.distances import METRICS, spectrum_distance
from shapeext.retrieval.describing.spectrum import DEFAULT_HEIGHT, shape_spectrum


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("images", type=Path, nargs="+", help="image files or folders")
    parser.add_argument("--mask", type=Path, help="count only where this image is not zero")
    parser.add_argument("--sigma", type=float, default=2.0, help="smoothing in pixels (default: 2)")
    parser.add_argument(
        "--height", type=float, default=DEFAULT_HEIGHT, help="the surface's height in pixels (default: 1)"
    )
    parser.add_argument("--metric", choices=METRICS, default="euclidean", help="compares several images")
    parser.add_argument("-p", type=float, default=1.0, help="the order of the lp metric (default: 1)")
    add_dpi(parser)
    add_output(parser)
    add_workers(parser)


def run(arguments: Namespace) -> None:
    paths = images_in(arguments.images, arguments.dpi)
    options = {name: getattr(arguments, name) for name in ("mask", "sigma", "height", "workers")}
    spectra = np.array([shape_spectrum(path, **options) for path in paths])
    distances = [spectrum_distance(row, spectra, arguments.metric, p=arguments.p) for row in spectra]
    if arguments.json:
        print_json({"images": paths, "spectra": spectra, "metric": arguments.metric, "distances": distances})
    elif len(paths) == 1:
        print_table(["index", "percent"], zip(np.linspace(0, 1, 101), 100 * spectra[0], strict=True))
    else:
        print_table(
            ["", "image", *(f"to {number + 1}" for number in range(len(paths)))],
            ([number + 1, paths[number], *row] for number, row in enumerate(distances)),
        )
    if arguments.plot:
        from shapeext.plot.canvas import save_figure
        from shapeext.plot.spectra import plot_spectra

        save_figure(plot_spectra(spectra, [cell_text(path) for path in paths]), arguments.plot)
