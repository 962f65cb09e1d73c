"""The page's server. It reads only the images that it was given, and writes only the lesson's file."""

import io
import random
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from flask import Flask, Response, abort, request, send_file

from shapeext.core import checks
from shapeext.io.formats._store import common_folder
from shapeext.io.text import printable
from shapeext.recognition.lessons import Lesson, Mark, absolute
from shapeext.web.server import local_app
from shapeext.web.teach.matching import Matcher
from shapeext.web.teach.notebook import Change, Conflict, Notebook
from shapeext.web.teach.pictures import TILE, Pictures
from shapeext.web.teach.runs import EXPORTS, Run

QUESTIONS = 5  # in one round of review
_REVIEW_SECONDS = 3  # after which a round searches no more images
_CACHED = {"Cache-Control": "private, max-age=3600"}


class Session:
    """One lesson on a list of images, which the page knows by their places in it."""

    def __init__(self, file: Path, images: Sequence[Path], workers: int | None = None) -> None:
        self.pictures = Pictures()
        self.notebook, self.matcher = Notebook(absolute(file), self.pictures), Matcher(self.pictures, workers)
        self.places = {image: place for place, image in enumerate(dict.fromkeys(map(absolute, images)))}
        self.run: Run | None = None

    def read(self) -> tuple[Lesson, int]:
        """Return the lesson and its revision. Images that only the lesson has join the list."""
        lesson, revision = self.notebook.read()
        for image in lesson.sizes:
            self.places.setdefault(image, len(self.places))
        return lesson, revision

    def image(self, place: Any) -> Path:
        """Return the image at a place in the list."""
        return list(self.places)[checks.integer("image", place, 0, len(self.places) - 1)]

    def shown(self, value: Any) -> Any:
        """Return the value of a change as the page knows it."""
        return value._asdict() | {"image": self.places[value.image]} if isinstance(value, Mark) else value

    def change(self, kind: str, key: Any, before: Any, after: Any) -> Change:
        """Read a change that the page sent."""
        if kind == "mark":
            before, after = (
                each and Mark.checked(**each | {"image": self.image(each["image"])})
                for each in (before, after)
            )
        return Change(kind, key, before, after)

    def state(self) -> dict[str, Any]:
        """Return all that the page shows of the lesson."""
        lesson, revision = self.read()
        return {
            "revision": revision,
            "images": len(self.places),
            "labels": lesson.labels,
            "marks": {number: self.shown(mark) for number, mark in lesson.marks.items()},
            "settings": lesson.settings._asdict(),
            "suggested": lesson.suggested._asdict(),
            "chosen": lesson.chosen,
            "thresholds": lesson.thresholds,
        }

    def some_images(self, seconds: float) -> Iterator[Path]:
        """Yield the readable images in a random order, until the time is up."""
        end = time.monotonic() + seconds
        for image in random.sample(list(self.places), len(self.places)):
            try:
                self.pictures.get(image)
            except (OSError, ValueError):
                continue  # the page says why when it is opened, and so does a run
            yield image
            if time.monotonic() > end:
                return


def create_app(session: Session) -> Flask:
    app = local_app(__name__)
    app.register_error_handler(Conflict, lambda error: ({"error": str(error)}, 409))
    _add_pictures(app, session)
    _add_teaching(app, session)
    _add_results(app, session)
    return app


def _add_pictures(app: Flask, session: Session) -> None:
    @app.get("/images")
    def images() -> dict[str, Any]:
        session.read()
        root = common_folder(session.places)
        names = [printable(str(image).removeprefix(str(root)).lstrip("/\\")) for image in session.places]
        return {"names": names, "file": printable(session.notebook.file), "tile": TILE}

    @app.get("/images/<int:place>")
    def size(place: int) -> dict[str, Any]:
        prepared = session.pictures.prepared(session.image(place))
        return {"width": prepared.width, "height": prepared.height}

    @app.get("/images/<int:place>/<int:level>/<int:column>/<int:row>")
    def tile(place: int, level: int, column: int, row: int) -> Response:
        content = session.pictures.get(session.image(place)).tile(level, column, row)
        return Response(content, mimetype="image/png", headers=_CACHED)

    @app.get("/images/<int:place>/thumbnail")
    def thumbnail(place: int) -> Response:
        content = session.pictures.get(session.image(place)).thumbnail(_box("box"))
        return Response(content, mimetype="image/png", headers=_CACHED)


def _add_teaching(app: Flask, session: Session) -> None:
    app.get("/lesson")(session.state)

    @app.post("/edit")
    def edit() -> dict[str, Any]:
        try:
            made = session.notebook.edit([session.change(**each) for each in request.get_json()])
        except (TypeError, KeyError) as error:
            abort(400, f"That is no edit: {error}")
        changes = [
            each._replace(before=session.shown(each.before), after=session.shown(each.after)) for each in made
        ]
        return {"changes": [each._asdict() for each in changes], "lesson": session.state()}

    @app.get("/matches/<int:place>")
    def matches(place: int) -> dict[str, Any]:
        (lesson, revision), window = (
            session.read(),
            _box("window").astype(int).tolist() if "window" in request.args else None,
        )
        found, model = (
            session.matcher.matches(lesson, session.image(place), window),
            session.matcher.model(lesson),
        )
        columns = found.boxes.round(2), found.scores, found.labels, found.corners.round(1)
        rows = zip(*(column.tolist() for column in columns), strict=True)
        return {
            "revision": revision,
            "thresholds": dict(model.thresholds) if model else {},
            "matches": [dict(zip(("box", "score", "label", "corners"), row, strict=True)) for row in rows],
        }

    @app.get("/review")
    def review() -> dict[str, Any]:
        asked = session.matcher.questions(session.read()[0], session.some_images(_REVIEW_SECONDS), QUESTIONS)
        return {"questions": [session.shown(mark) | {"score": score} for mark, score in asked]}


def _add_results(app: Flask, session: Session) -> None:
    def trained() -> tuple[Any, Lesson, int]:
        lesson, revision = session.read()
        return session.matcher.model(lesson) or abort(400, "Box an object first."), lesson, revision

    @app.get("/model")
    def model() -> Response:
        with tempfile.TemporaryDirectory() as folder:
            trained()[0].save(path := Path(folder, "model"))
            return send_file(io.BytesIO(path.read_bytes()), as_attachment=True, download_name="taught.model")

    @app.route("/run", methods=["GET", "POST", "DELETE"])
    def run() -> dict[str, Any]:
        if session.run and request.method in ("POST", "DELETE"):
            session.run.stop()
        if request.method == "POST":
            session.run = Run(session.matcher, *trained()[1:], list(session.places))
        return {"run": session.run and session.run.progress()}

    @app.get("/export/<name>")
    def export(name: str) -> Response:
        if session.run is None or session.run.revision != session.read()[1]:
            abort(409, "Run all images first: there are edits since the last run.")
        content = session.run.export(checks.choice("export", name, EXPORTS), session.notebook.file)
        return send_file(io.BytesIO(content), as_attachment=True, download_name=name)


def _box(name: str) -> np.ndarray:
    x0, y0, x1, y1 = (checks.number(name, float(edge), 0, 1e7) for edge in request.args[name].split(","))
    if x1 < x0 + 1 or y1 < y0 + 1:
        raise ValueError(f"the {name} is empty")
    return np.array([x0, y0, x1, y1])
