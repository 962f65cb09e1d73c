"""shapeext search"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from shapeext.cli.collection import add_formats, open_collection, print_results, save_sheet
from shapeext.cli.common import add_workers, images_in


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("collection", type=Path, help="an index, or a folder of images")
    parser.add_argument("queries", type=Path, nargs="+", help="the images to look for: files or folders")
    parser.add_argument("-k", type=int, help="results for each query (default: 10, or all within --radius)")
    parser.add_argument("--radius", type=float, help="list only what is at most this far")
    parser.add_argument("--mask", type=Path, help="describe the queries only where this image is not zero")
    add_formats(parser)
    add_workers(parser)


def run(arguments: Namespace) -> None:
    paths = images_in(arguments.queries)
    k = 10 if arguments.k is None and arguments.radius is None else arguments.k
    with open_collection(arguments.collection, arguments.workers) as index:
        queries = [index.describe(path, mask=arguments.mask) if arguments.mask else path for path in paths]
        found = index.search_many(queries, k, radius=arguments.radius, workers=arguments.workers)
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
