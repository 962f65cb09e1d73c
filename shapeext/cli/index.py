"""shapeext index"""

import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path

from shapeext.cli.collection import print_results
from shapeext.cli.common import add_workers, cell_text, print_json
from shapeext.cli.scheduler import add_scheduler, executor_for
from shapeext.retrieval.describing.describers import SpectrumSettings
from shapeext.retrieval.describing.distances import METRICS
from shapeext.retrieval.image_index import Index
from shapeext.retrieval.index.results import Changes, Skipped


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("index", type=Path, help="the index file; it is made if it is missing")
    parser.add_argument("images", type=Path, nargs="*", help="folders and files to add or bring up to date")
    labels = parser.add_mutually_exclusive_group()
    labels.add_argument("--label", help="label these images")
    labels.add_argument("--label-by-folder", action="store_true", help="label each by its folder's name")
    parser.add_argument(
        "--remove", type=Path, nargs="+", metavar="PATH", help="forget these files and folders"
    )
    parser.add_argument("--prune", action="store_true", help="forget deleted files")
    parser.add_argument(
        "--prune-folders", action="store_true", help="the same, even where the folder is missing or empty"
    )
    parser.add_argument("--migrate", type=Path, metavar="OLD", help="add the files and labels of this index")
    parser.add_argument(
        "--spectrum", choices=METRICS, help="make an index of the paper's plain spectrum, with this distance"
    )
    parser.add_argument("--json", action="store_true", help="print JSON in place of text")
    parser.add_argument("--csv", action="store_true", help="print the files left out, as CSV")
    add_workers(parser)
    add_scheduler(parser)


def run(arguments: Namespace) -> None:
    if arguments.index.is_dir():
        raise ValueError(f"{arguments.index} is a folder: name the index file first, then the images")
    settings = SpectrumSettings(metric=arguments.spectrum) if arguments.spectrum else None
    create = bool(arguments.images or arguments.migrate)
    with (
        executor_for(arguments) as executor,
        Index(arguments.index, spectrum=settings, create=create) as index,
    ):
        options = {"workers": arguments.workers, "executor": executor, "progress": sys.stderr.isatty()}
        runs: list[Changes] = []
        if arguments.migrate:
            runs.append(index.migrate(arguments.migrate, **options))
        if arguments.images:
            label = _folder_name if arguments.label_by_folder else arguments.label
            runs.append(index.add(arguments.images, label=label, **options))
        counts = Counter(outcome for changes in runs for outcome in changes.outcomes)
        if arguments.remove:
            counts["removed"] = index.remove(arguments.remove)
        if arguments.prune or arguments.prune_folders:
            counts["pruned"] = len(index.prune(whole_folders=arguments.prune_folders))
        listings: list[Skipped | Changes] = [index.skipped(), *runs]
        reasons = {
            key: reason
            for listing in listings
            for key, reason in zip(listing.keys, listing.reasons, strict=True)
            if reason
        }
        total = len(index)

    if arguments.json:
        problems = [{"key": key, "reason": reason} for key, reason in reasons.items()]
        print_json({"images": total, **counts, "problems": problems})
        return
    if reasons or arguments.csv:
        print_results(["key", "reason"], reasons.items(), arguments)
    if not arguments.csv:
        summary = "".join(f", {count} {outcome}" for outcome, count in counts.items())
        print(f"{cell_text(arguments.index)}: {total} images{summary}")


def _folder_name(path: Path) -> str:
    return path.parent.resolve().name
