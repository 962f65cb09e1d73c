"""shapeext duplicates"""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from pathlib import Path

from shapeext.cli.collection import add_formats, open_collection, print_results, save_sheet
from shapeext.cli.common import add_workers


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("collection", type=Path, help="an index, or a folder of images")
    parser.add_argument(
        "--against", type=Path, metavar="OTHER", help="list only copies shared with this index or folder"
    )
    add_formats(parser)
    add_workers(parser)


def run(arguments: Namespace) -> None:
    with ExitStack() as stack:
        index, *others = indexes = [
            stack.enter_context(open_collection(path, arguments.workers))
            for path in (arguments.collection, arguments.against)
            if path
        ]
        groups = index.duplicates(*others, workers=arguments.workers, progress=sys.stderr.isatty())
        rows = [(number, key) for number, keys in enumerate(groups, 1) for key in keys]
        print_results(["group", "key"], rows, arguments)
        if arguments.plot:
            sheet = (
                [(index.file(key) or indexes[-1].file(key), key, f"group {number}") for key in keys]
                for number, keys in enumerate(groups, 1)
            )
            save_sheet(sheet, arguments.plot)
