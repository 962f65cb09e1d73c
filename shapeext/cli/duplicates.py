"""shapeext duplicates"""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from pathlib import Path

from shapeext.cli.collection import add_formats, open_collection, print_results, save_sheet
from shapeext.cli.common import add_workers, print_rows
from shapeext.cli.scheduler import add_scheduler, executor_for


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("collection", type=Path, help="an index, or a folder of images")
    parser.add_argument(
        "--against", type=Path, metavar="OTHER", help="list only copies shared with this index or folder"
    )
    parser.add_argument(
        "--edited", action="store_true", help="also group edits: watermarks, captions, filters, other colours"
    )
    add_formats(parser)
    add_workers(parser)
    add_scheduler(parser)


def run(arguments: Namespace) -> None:
    with ExitStack() as stack:
        executor = stack.enter_context(executor_for(arguments))
        indexes = [
            stack.enter_context(open_collection(path, arguments.workers, executor))
            for path in (arguments.collection, arguments.against)
            if path
        ]
        report = indexes[0].duplicate_report(
            *indexes[1:],
            edited=arguments.edited,
            workers=arguments.workers,
            executor=executor,
            progress=sys.stderr.isatty(),
        )
        if arguments.json:
            print_rows(report.HEADER, report.rows(boxes_as_text=False), as_json=True)
        else:
            print_results(report.HEADER, report.rows(), arguments)
        if arguments.plot:
            sheet: dict[int, list[tuple[Path | None, object, str]]] = {}
            for group, key, relation in zip(report.groups, report.keys, report.relations, strict=True):
                file = indexes[0].file(key) or indexes[-1].file(key)
                sheet.setdefault(group, []).append((file, key, f"group {group}: {relation}"))
            save_sheet(sheet.values(), arguments.plot)
