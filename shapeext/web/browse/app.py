"""The page's server. It changes no image, and shows no file that the index does not list."""

import io
import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from flask import Flask, Response, abort, request

from shapeext.plot.previews import preview
from shapeext.retrieval.describing.spectrum import shape_spectrum
from shapeext.retrieval.image_index import Index
from shapeext.retrieval.index.keys import Key
from shapeext.web.browse.review import add_review
from shapeext.web.server import local_app

_PAGE = 60
_HITS = 24
_PREVIEW_SIDE = 320


def create_app(index: Index, workers: int | None = None) -> Flask:
    app = local_app(__name__)
    keys = index.entries().keys

    def card(key: Key) -> dict[str, Any]:
        # A path need not be text, so it travels as hexadecimal bytes.
        path = index.file(key)
        return {"key": str(key), "id": path and os.fsencode(path).hex()}

    def indexed_file(identifier: str) -> Path:
        return index.file(os.fsdecode(bytes.fromhex(identifier))) or abort(404, "This image is not indexed.")

    def ranking(query: Any, path: Path) -> dict[str, Any]:
        hits = index.search(query, _HITS)
        cards = [
            {**card(key), "distance": distance, "label": label, "spectrum": _spectrum(index.file(key))}
            for key, distance, label in zip(hits.keys, hits.distances.tolist(), hits.labels, strict=True)
        ]
        return {"spectrum": _spectrum(path), "hits": cards}

    @app.get("/entries/<int:start>")
    def entries(start: int) -> dict[str, Any]:
        return {"total": len(keys), "entries": [card(key) for key in keys[start : start + _PAGE]]}

    @app.get("/images/<identifier>")
    def image(identifier: str) -> Response:
        encoded = io.BytesIO()
        preview(indexed_file(identifier), _PREVIEW_SIDE).save(encoded, "PNG", compress_level=1)
        return Response(encoded.getvalue(), mimetype="image/png", headers={"Cache-Control": "max-age=60"})

    @app.get("/search/<identifier>")
    def search_entry(identifier: str) -> dict[str, Any]:
        path = indexed_file(identifier)
        return ranking(index.signatures([path])[0], path)

    @app.post("/search")
    def search_upload() -> dict[str, Any]:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "upload")
            request.files["image"].save(path)
            try:
                query = index.describe(path)
            except (OSError, ValueError) as error:
                abort(400, str(error).replace(str(path), "the file"))
            return ranking(query, path)

    add_review(app, index, workers, card)
    return app


def _spectrum(path: Path | None) -> list[float]:
    """The plain spectrum of the preview, so that pictures of different sizes can be compared by eye."""
    try:
        return (
            []
            if path is None
            else np.round(shape_spectrum(preview(path, _PREVIEW_SIDE), workers=1), 5).tolist()
        )
    except (OSError, ValueError):
        return []
