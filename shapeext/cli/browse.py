"""shapeext browse"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from shapeext.cli.collection import open_collection
from shapeext.cli.common import add_workers
from shapeext.cli.pages import add_server_options, check_server


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("collection", type=Path, help="an index, or a folder of images")
    add_server_options(parser)
    add_workers(parser)


def run(arguments: Namespace) -> None:
    check_server(arguments)
    from shapeext.web.browse.app import create_app
    from shapeext.web.server import serve

    with open_collection(arguments.collection, arguments.workers) as index:
        app = create_app(index, arguments.workers)
        serve(app, f"{len(index)} images", arguments.port, not arguments.no_open)
