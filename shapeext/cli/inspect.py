"""`shapeext inspect`"""

import io
from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

import shapeext as sx
from shapeext.cli.common import add_dpi, add_output, images_in, print_json, print_table
from shapeext.cli.console import warn
from shapeext.cli.outputs import TABLE, add_output_path, check_outputs, plot_paths
from shapeext.cli.search_options import add_search_options, search_options
from shapeext.core import checks
from shapeext.inspection.contours import missing_contours
from shapeext.inspection.gauge_files import read_gauges
from shapeext.inspection.measuring import measure, place_gauges
from shapeext.inspection.rectifying import check_rigid
from shapeext.inspection.verdicts import verdicts
from shapeext.io.files import atomic_write
from shapeext.io.preparing import prepare_image
from shapeext.io.tables import write_csv

NOT_ALL_PASSED = 3
_COLUMNS = ("image", "part", "label", "x", "y", "verdict", "faults", "worst", "reason")


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = f"The exit status is 0 if all passed, {NOT_ALL_PASSED} if not, and 1 for bad input."
    parser.add_argument("model", type=Path, help="a rigid model of good parts")
    parser.add_argument("images", type=Path, nargs="+", metavar="IMAGE", help="images, or folders of them")
    parser.add_argument("--gauges", type=Path, metavar="FILE", help="what to measure, in YAML or JSON")
    parser.add_argument(
        "--expect", type=int, metavar="N", help="whole parts in each image (default: any but 0)"
    )
    parser.add_argument(
        "--min-score", type=float, metavar="S", help="of a part (default: the model's threshold)"
    )
    parser.add_argument(
        "--fault-score", type=float, metavar="S", help="of a fault (default: 0.5; 1 ignores all)"
    )
    add_output(
        parser, plot="draw the faults in this file or, if it has no extension, this folder", folder=True
    )
    add_output_path(parser, "--export", kind=TABLE, help="write the rows to this CSV file")
    add_dpi(parser)
    add_search_options(parser)


def run(arguments: Namespace) -> int:
    inspector, paths = _Inspector(arguments), images_in(arguments.images, arguments.dpi)
    pictures = plot_paths(arguments.plot, paths, ".inspected.png") if arguments.plot else {}
    check_outputs(arguments, paths, {"plot": pictures.values()})
    rows, unread = [], 0
    for path in tqdm(paths, unit="image", leave=False, disable=len(paths) == 1 or None):
        try:
            rows += inspector.rows(path, pictures.get(path))
        except (OSError, ValueError) as error:
            warn(str(error))
            unread += 1
            rows.append({"image": path, "verdict": "error", "reason": str(error)})

    names = [gauge.name for gauge in inspector.gauges]
    header = [*_COLUMNS[:-1], *names, "reason"]
    table = [[{**row, **row.get("gauges", {})}.get(name) for name in header] for row in rows]
    if arguments.json:
        print_json(rows)
    else:
        print_table(header, [["" if cell is None else cell for cell in row] for row in table])
        print(", ".join(f"{count} {name}" for name, count in Counter(row["verdict"] for row in rows).items()))
    if arguments.export and unread < len(paths):
        write_csv(text := io.StringIO(), header, table)
        with atomic_write(arguments.export) as file:
            file.write(text.getvalue().encode("utf-8", "backslashreplace"))
    # With the right number of whole parts, a neighbour that the border cuts is no concern.
    accepted = ("pass",) if arguments.expect is None else ("pass", "cut")
    return 1 if unread else NOT_ALL_PASSED * any(row["verdict"] not in accepted for row in rows)


class _Inspector:
    """Everything that is the same for all images, checked before the first."""

    def __init__(self, arguments: Namespace) -> None:
        self.model = check_rigid(sx.load_model(arguments.model))
        self.model.example_patch()  # a model of format 1 has none
        self.options = search_options(arguments, self.model) | {"min_score": arguments.min_score}
        self.model.options(**{k: v for k, v in self.options.items() if k not in ("mask", "workers")})
        self.gauges, self.calibration = read_gauges(arguments.gauges) if arguments.gauges else ([], None)
        place_gauges(self.model, self.gauges)
        if taken := [gauge.name for gauge in self.gauges if gauge.name in _COLUMNS]:
            raise ValueError(f"a gauge cannot be named {taken[0]!r}, which is another column")
        self.expected, self.fault_score = arguments.expect, arguments.fault_score
        if self.expected is not None:
            checks.integer("--expect", self.expected)
        if self.fault_score is not None:
            checks.number("--fault-score", self.fault_score, 0, 1)

    def rows(self, path: Path, picture: Path | None) -> list[dict[str, Any]]:
        image = prepare_image(path)
        found = self.model.find(image, **self.options)
        faults = self.model.differences(image, found, self.fault_score, workers=self.options["workers"])
        measured = measure(self.model, image, found, self.gauges, self.calibration)
        results = verdicts(self.model, image, found, faults, measured)
        if picture:
            from shapeext.plot.canvas import save_figure
            from shapeext.plot.inspection import plot_inspection

            missing = missing_contours(self.model, image, found)
            missing = [stretch for stretch in missing if stretch.hit in faults.hits]
            picture.parent.mkdir(parents=True, exist_ok=True)
            save_figure(plot_inspection(image.grey, found, results, faults, measured, missing), picture)

        rows = [
            {"image": path, "part": hit + 1}
            | _part(found[hit], str(results[hit]), faults[faults.hits == hit], measured[measured.hits == hit])
            for hit in range(len(found))
        ]
        whole = int((results != "cut").sum())
        if whole == 0 if self.expected is None else whole != self.expected:
            wanted = "" if self.expected is None else f", not {self.expected}"
            rows.append({"image": path, "verdict": "fail", "reason": f"{whole} whole parts{wanted}"})
        return rows


def _part(part: sx.Detections, verdict: str, faults: Any, measured: Any) -> dict[str, Any]:
    (x, y), values = part.positions[0].tolist(), [None if np.isnan(v) else float(v) for v in measured.values]
    reasons = [*dict.fromkeys(faults.kinds.tolist()), *measured.names[~measured.passed].tolist()]
    return {
        "label": str(part.labels[0]),
        "x": x,
        "y": y,
        "verdict": verdict,
        "faults": len(faults),
        "worst": float(faults.scores.max(initial=0)),
        "reason": ", ".join(reasons),
        "gauges": dict(zip(measured.names.tolist(), values, strict=True)),
        "differences": [
            {"kind": each.kinds[0], "score": each.scores[0], "area": each.areas[0], "box": each.boxes[0]}
            for each in faults
        ],
    }
