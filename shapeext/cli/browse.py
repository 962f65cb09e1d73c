"""shapeext browse"""

import webbrowser
from argparse import ArgumentParser, Namespace
from pathlib import Path

from shapeext.cli.collection import open_collection
from shapeext.cli.common import add_workers
from shapeext.core import checks


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("collection", type=Path, help="an index, or a folder of images")
    parser.add_argument("--port", type=int, default=0, help="listen on this port (default: any free one)")
    parser.add_argument("--no-open", action="store_true", help="print the address without opening a browser")
    add_workers(parser)


def run(arguments: Namespace) -> None:
    port = checks.integer("--port", arguments.port, 0, 65535)
    try:
        from shapeext.web.app import listen
    except ModuleNotFoundError as error:
        raise ImportError(f"browse needs {error.name}: install the browse extra") from None

    with open_collection(arguments.collection, arguments.workers) as index:
        server, address = listen(index, port, arguments.workers)
        print(f"Serving {len(index)} images at {address} until Ctrl-C", flush=True)
        if not arguments.no_open:
            webbrowser.open(address)
        server.run()
