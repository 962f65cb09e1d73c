"""`shapeext teach`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from shapeext.cli.common import add_dpi, add_workers, images_in
from shapeext.cli.pages import add_server_options, check_server
from shapeext.core.workers import count_workers
from shapeext.io.files import check_writable
from shapeext.io.formats._store import common_folder

_LESSON, _SAMPLES = "shapeext-lesson.json", Path("shapeext-samples")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "images",
        type=Path,
        nargs="*",
        metavar="IMAGE",
        help="images, PDFs or folders (default: some samples)",
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help=f"the COCO file that keeps the boxes, and is resumed (default: {_LESSON} beside the images)",
    )
    parser.add_argument(
        "--start-from", type=Path, metavar="ANNOTATIONS", help="copy these boxes into a new lesson"
    )
    add_dpi(parser)
    add_server_options(parser)
    add_workers(parser)


def run(arguments: Namespace) -> None:
    check_server(arguments)
    from shapeext.web.server import serve
    from shapeext.web.teach.app import Session, create_app
    from shapeext.web.teach.matching import warm_up

    images = images_in(arguments.images or _write_samples(), arguments.dpi)
    file = arguments.output or common_folder(images) / _LESSON
    try:
        if not file.parent.is_dir():
            raise ValueError(f"there is no folder {file.parent}")
        if file.suffix.lower() != ".json":
            raise ValueError(f"{file} is not named as a JSON file")
        check_writable(file)
        session = Session(file, images, count_workers(arguments.workers))
    except (OSError, ValueError) as error:
        raise ValueError(f"{error}. Name another file with -o; --start-from copies existing boxes") from None
    if arguments.start_from:
        session.notebook.start_from(arguments.start_from)
    print(f"Every edit is saved to {file}")
    warm_up()
    serve(create_app(session), f"{len(images)} images", arguments.port, not arguments.no_open)


def _write_samples() -> list[Path]:
    """The lesson's file must have images to name."""
    from PIL import Image
    from skimage import data

    _SAMPLES.mkdir(exist_ok=True)
    samples = {_SAMPLES / "coins.png": data.coins, _SAMPLES / "page.png": data.page}
    for path, load in samples.items():
        if not path.exists():
            Image.fromarray(load()).save(path)
    return list(samples)
