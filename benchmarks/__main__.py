"""Print Markdown tables of accuracy and speed beside the peers, all on one thread unless they say so."""

import argparse
import importlib
import re
from itertools import chain
from pathlib import Path

import shapeext as sx
from benchmarks.timing import hold_libraries_to_one_thread

# Each is a module here whose `tables(data)` yields a title, a header and rows.
SECTIONS = [
    "things",
    "categories",
    "networks",
    "teaching",
    "thing_speed",
    "category_speed",
    "ingredients",
    "symbols",
    "parts",
    "part_speed",
    "inspection",
    "duplicates",
    "documents",
    "duplicate_speed",
    "million",
    "retrieval",
    "search_speed",
    "image_calls",
    "feature_speed",
    "files",
    "other_calls",
    "commands",
    "stress",
    "interrupts",
    "repeatability",
    "affine_regions",
    "spectrum",
]


def cell(value):
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 100 else f"{value:.1f}" if abs(value) >= 10 else f"{value:.3g}"
    return str(value)


def replace_table(page, title, table):
    """Put `table` in place of the first one under a heading of the page."""
    pattern = rf"(^### {re.escape(title)}\n\n)(?:(?:\|.*\n)+\n)?"
    text, count = re.subn(pattern, lambda match: f"{match[1]}{table}\n", page.read_text(), flags=re.MULTILINE)
    if count != 1:
        raise ValueError(f"{page} needs one heading {title!r}, and has {count}")
    page.write_text(text)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "--data", type=Path, required=True, help="the folder that docs/benchmarks.md describes"
    )
    parser.add_argument(
        "--page", type=Path, help="a Markdown page whose tables to replace, by their headings"
    )
    parser.add_argument("sections", nargs="*", default=SECTIONS, help=f"any of {', '.join(SECTIONS)}")
    arguments = parser.parse_args()
    modules = [importlib.import_module(f"benchmarks.{section}") for section in arguments.sections]
    hold_libraries_to_one_thread()
    sx.show_config()
    for module in modules:
        for title, header, rows in module.tables(arguments.data):
            print(f"\n### {title}\n")
            table = ""
            for row in chain([header, ["---"] * len(header)], rows):
                table += (line := f"| {' | '.join(map(cell, row))} |\n")
                print(line, end="", flush=True)
            if arguments.page:
                replace_table(arguments.page, title, table)


if __name__ == "__main__":
    main()
