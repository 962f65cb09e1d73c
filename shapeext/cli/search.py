"""shapeext search"""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

import numpy as np

from shapeext.cli.collection import add_formats, open_collection, print_results, save_sheet
from shapeext.cli.common import add_dpi, add_workers, images_in
from shapeext.cli.console import warn
from shapeext.cli.outputs import check_outputs
from shapeext.core.workers import count_workers, thread_map
from shapeext.retrieval.image_index import Index


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("collection", type=Path, help="an index, or a folder of images")
    parser.add_argument("queries", type=Path, nargs="+", help="the images to look for: files or folders")
    parser.add_argument("-k", type=int, help="results for each query (default: 10, or all within --radius)")
    parser.add_argument("--radius", type=float, help="list only what is at most this far")
    parser.add_argument("--mask", type=Path, help="describe the queries only where this image is not zero")
    add_dpi(parser)
    add_formats(parser)
    add_workers(parser)


def run(arguments: Namespace) -> int:
    paths = images_in(arguments.queries, arguments.dpi)
    check_outputs(arguments, reads=paths)
    k = 10 if arguments.k is None and arguments.radius is None else arguments.k
    with open_collection(arguments.collection, arguments.workers) as index:
        described = thread_map(
            partial(_describe, index, arguments.mask), paths, count_workers(arguments.workers)
        )
        failures = [query for query in described if isinstance(query, Exception)]
        if len(failures) == len(paths):
            raise failures[0]
        for failure in failures:
            warn(failure)
        queries = {
            path: query
            for path, query in zip(paths, described, strict=True)
            if not isinstance(query, Exception)
        }
        paths = list(queries)
        found = index.search_many(queries.values(), k, radius=arguments.radius, workers=arguments.workers)
        results = [list(zip(hits.distances.tolist(), hits.keys, hits.labels, strict=True)) for hits in found]
        rows = [
            (path, rank, *hit)
            for path, hits in zip(paths, results, strict=True)
            for rank, hit in enumerate(hits, 1)
        ]
        print_results(["query", "rank", "distance", "key", "label"], rows, arguments)
        if arguments.plot:
            sheet = (
                [(path, path, "query"), *((index.file(key), key, f"{far:.3f}") for far, key, _ in hits)]
                for path, hits in zip(paths, results, strict=True)
            )
            save_sheet(sheet, arguments.plot)
    return int(bool(failures))


def _describe(index: Index, mask: Path | None, path: Path) -> np.ndarray | Exception:
    """One unreadable query must not cost the others their results."""
    try:
        return index.describe(path, mask=mask)
    except (OSError, ValueError) as error:
        return error
