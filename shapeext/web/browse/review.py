"""The routes by which groups of duplicates are reviewed, and the user's choices exported."""

import io
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from flask import Flask, Response, abort, request

from shapeext.io.tables import write_csv
from shapeext.plot.previews import aligned_preview
from shapeext.retrieval.duplicates.report import Duplicates
from shapeext.retrieval.image_index import Index
from shapeext.retrieval.index.keys import Key

_GROUPS = 40  # to an answer
_PAIR_SIDE = 2400
_KINDS = "<any(copies, edits):kind>"


def add_review(app: Flask, index: Index, workers: int | None, card: Callable[[Key], dict[str, Any]]) -> None:
    reports: dict[str, Duplicates] = {}
    grouping = threading.Lock()

    def report_of(kind: str) -> Duplicates:
        with grouping:
            if kind not in reports:
                reports[kind] = index.duplicate_report(edited=kind == "edits", workers=workers)
            return reports[kind]

    @app.get(f"/duplicates/{_KINDS}/<int:start>")
    def duplicates(kind: str, start: int) -> dict[str, Any]:
        report = report_of(kind)
        rows = np.flatnonzero((report.groups > start) & (report.groups <= start + _GROUPS))
        groups: dict[int, list[dict[str, Any]]] = {}
        for row, cells in zip(rows.tolist(), report[rows].rows(boxes_as_text=False), strict=True):
            member = dict(zip(report.HEADER, cells, strict=True))
            groups.setdefault(member["group"], []).append({**member, **card(member["key"]), "row": row})
        return {"total": int(report.groups.max(initial=0)), "groups": list(groups.values())}

    @app.get(f"/pair/{_KINDS}/<int:row>/<any(first, member):which>")
    def pair(kind: str, row: int, which: str) -> Response:
        """One of two pictures that lie on the member's pixels."""
        report = report_of(kind)
        if row >= len(report):
            abort(404, "There is no such member.")
        shown = row if which == "member" else np.searchsorted(report.groups, report.groups[row])
        path = index.file(report.keys[shown]) or abort(404, "This entry has no file.")
        transform = np.eye(2, 3) if which == "member" else report.transforms[row]
        encoded = io.BytesIO()
        aligned_preview(path, transform, report.resolutions[row], _PAIR_SIDE).save(
            encoded, "PNG", compress_level=1
        )
        return Response(encoded.getvalue(), mimetype="image/png")

    @app.post(f"/export/{_KINDS}")
    def export(kind: str) -> Response:
        """List every member with its action. The request names the rows that the user changed."""
        report, choices = report_of(kind), request.get_json()
        is_kept = report.relations != "copy"
        for name in ("keep", "delete"):
            rows = choices.get(name) if isinstance(choices, dict) else None
            if not (
                isinstance(rows, list) and all(type(row) is int and 0 <= row < len(report) for row in rows)
            ):
                abort(400, f"{name} must be a list of rows.")
            is_kept[rows] = name == "keep"
        has_file = report.sizes > 0
        if len(emptied := np.setdiff1d(report.groups[has_file], report.groups[is_kept & has_file])):
            abort(400, f"Group {emptied[0]} would lose all its files.")
        with grouping:
            reports.pop(kind, None)
        if report_of(kind) != report:
            abort(409, "Some files have changed since they were compared. Reload the page.")
        text = io.StringIO()
        actions = np.where(is_kept, "keep", "delete").tolist()
        write_csv(
            text,
            ["action", *report.HEADER],
            ([action, *row] for action, row in zip(actions, report.rows(), strict=True)),
        )
        return Response(text.getvalue().encode(errors="surrogateescape"), mimetype="text/csv")
