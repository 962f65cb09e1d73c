"""Print Markdown tables of accuracy and speed beside the peers, all on one thread unless they say so."""

import argparse
import importlib
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits

import shapeext as sx

# Each is a module here whose `tables(data)` yields a title, a header and rows.
SECTIONS = [
    "feature_speed",
    "repeatability",
    "affine_regions",
    "categories",
    "ingredients",
    "category_speed",
    "stress",
    "survey",
    "parts",
    "part_speed",
    "spectrum",
    "pipelines",
    "retrieval",
    "search_speed",
]


def cell(value):
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 100 else f"{value:.1f}" if abs(value) >= 10 else f"{value:.3g}"
    return str(value)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "--data", type=Path, required=True, help="the folder that docs/benchmarks.md describes"
    )
    parser.add_argument("sections", nargs="*", default=SECTIONS, help=f"any of {', '.join(SECTIONS)}")
    arguments = parser.parse_args()
    modules = [importlib.import_module(f"benchmarks.{section}") for section in arguments.sections]
    cv2.setNumThreads(1)
    sx.show_config()
    with threadpool_limits(1):
        for module in modules:
            for title, header, rows in module.tables(arguments.data):
                print(f"\n### {title}\n")
                for row in (header, ["---"] * len(header), *rows):
                    print(f"| {' | '.join(map(cell, row))} |", flush=True)


if __name__ == "__main__":
    main()
