"""`shapeext demo`"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image
from skimage import data

import shapeext as sx
from shapeext.cli.common import print_rows
from shapeext.cli.outputs import PLOT, add_output_path, check_outputs
from shapeext.plot.canvas import save_figure
from shapeext.plot.detections import plot_detections, plot_votes
from shapeext.plot.features import plot_matches, plot_regions
from shapeext.plot.spectra import plot_spectra
from shapeext.recognition.voting import VotingModel


def add_arguments(parser: ArgumentParser) -> None:
    add_output_path(
        parser,
        "-o",
        "--output",
        kind=PLOT,
        folder=True,
        default=Path("demo-output"),
        metavar="FOLDER",
        help="default: %(default)s",
    )
    parser.add_argument("--json", action="store_true", help="print JSON in place of a table")


def run(arguments: Namespace) -> None:
    arguments.output.mkdir(parents=True, exist_ok=True)
    rows = []
    for name, figure, summary in _pictures():
        path = arguments.output / f"{name}.png"
        check_outputs(arguments, writes={"output": [path]})
        save_figure(figure, path)
        rows.append((path, summary))
    print_rows(["picture", "shows"], rows, arguments.json)


def _pictures() -> Iterator[tuple[str, Figure, str]]:
    coins, camera = data.coins(), data.camera()
    yield (
        "regions",
        plot_regions(coins, sx.detect_regions(coins, max_count=30)),
        "the 30 strongest shape regions",
    )

    turned = Image.fromarray(camera).rotate(30, Image.Resampling.BICUBIC).resize((400, 400))
    a, b = (sx.extract_features(image, oriented=True, max_count=250) for image in (camera, turned))
    matches = sx.match_features(a, b, ratio=0.6, cross_check=True)
    yield (
        "matches",
        plot_matches(camera, turned, a.regions, b.regions, matches),
        f"the best of {len(matches)} matches",
    )

    model = sx.train([sx.Example(coins, box, label="coin") for box in [(305, 15, 365, 73), (21, 30, 68, 78)]])
    found = model.find(coins)
    yield "category", plot_detections(coins, found), f"{len(found)} coins found from 2 examples"

    silhouette = ~data.horse()
    scene = _horses_on_photograph(silhouette)
    example = sx.Example(np.pad(silhouette, 10), label="horse")
    rigid = sx.train([example], "rigid")
    found = rigid.find(scene)
    yield (
        "parts",
        plot_detections(scene, found, marks=rigid.marks(found)),
        f"{len(found)} parts found from 1 silhouette",
    )

    voting = sx.train([example])
    assert isinstance(voting, VotingModel)
    votes, found = voting.votes(scene), voting.find(scene, max_count=1)
    yield "votes", plot_votes(scene, votes, voting.supporters(votes, found)), "the votes for an upright horse"

    images = {"coins": coins, "camera": camera, "camera, turned and resized": turned, "brick": data.brick()}
    spectra = [sx.shape_spectrum(image) for image in images.values()]
    yield "spectra", plot_spectra(spectra, list(images)), "the shape spectra of 4 images"


def _horses_on_photograph(silhouette: np.ndarray) -> Image.Image:
    scene = Image.fromarray(data.coffee()).convert("L").resize((840, 560))
    for scale, degrees, corner, grey in (
        (0.7, 0, (20, 300), 20),
        (0.6, 50, (290, 60), 250),
        (0.65, 205, (500, 230), 15),
    ):
        size = round(silhouette.shape[1] * scale), round(silhouette.shape[0] * scale)
        cover = (
            Image.fromarray(silhouette)
            .convert("L")
            .resize(size)
            .rotate(degrees, Image.Resampling.BICUBIC, True)
        )
        scene.paste(grey, corner, cover)
    return scene
