"""Options of the commands that serve a local page."""

import importlib
from argparse import ArgumentParser, Namespace

from shapeext.core import checks


def add_server_options(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=0, help="listen on this port (default: any free one)")
    parser.add_argument("--no-open", action="store_true", help="print the address without opening a browser")


def check_server(arguments: Namespace) -> None:
    """Stop before the work if the page could not be served."""
    checks.integer("--port", arguments.port, 0, 65535)
    try:
        importlib.import_module("shapeext.web.server")
    except ModuleNotFoundError as error:
        raise ImportError(f"{arguments.command} needs {error.name}: install the browse extra") from None
