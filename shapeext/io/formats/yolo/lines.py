"""What the numbers on a YOLO line mean, in the layouts that Ultralytics documents for each task.

    detect    class cx cy w h                [score] [track]
    pose      class cx cy w h  x y [v] ...   [score] [track]
    segment   class x y x y x y ...          [score] [track]
    obb       class x y x y x y x y          [score] [track]

A line does not name its task, so the YAML decides, or else all the lines that are read together.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from shapeext.io.annotation import IGNORE_LABEL, Annotation
from shapeext.io.formats import _parse
from shapeext.io.formats.yolo.classes import class_number
from shapeext.io.outlines import Polygons, bounds, coordinates
from shapeext.io.text import composed

_BOX_FIELDS = 5
_RECTANGLE_TOLERANCE = 0.02  # of the diagonal, beyond the rounding to whole pixels

Line = tuple[list[str], tuple[int, int]]  # its fields, and the size of its image


@dataclass
class Dialect:
    """How a data set's lines are laid out. `keypoint_fields` is 0 where nothing gives their number."""

    is_pose: bool = False
    keypoint_fields: int = 0
    track_first: bool = False
    track_last: bool = False
    is_rotated: bool = False

    def coordinates_and_score(self, fields: list[str]) -> tuple[list[float], float | None]:
        """Parse what follows the class, without keypoints and track numbers."""
        fields = self.plain(fields)
        values = [_parse.number(field, "a coordinate") for field in fields[1:]]
        return (values[:-1], values[-1]) if len(values) % 2 else (values, None)

    def plain(self, fields: list[str]) -> list[str]:
        """Return the fields without keypoints and track numbers."""
        if self.is_pose and len(fields) > _BOX_FIELDS:
            end = _BOX_FIELDS + self.keypoint_fields if self.keypoint_fields else len(fields)
            if not end <= len(fields) <= end + 2:
                raise ValueError(f"kpt_shape asks for {end} numbers, not {len(fields)}")
            fields = fields[:_BOX_FIELDS] + fields[end:]
        if self.track_first:
            return [fields[0], *fields[2:]]
        return (
            fields[:-1] if self.track_last and len(fields) > _BOX_FIELDS and _is_track(fields[-1]) else fields
        )


def infer_dialect(lines: list[Line], task: str | None, settings: dict[str, Any]) -> Dialect:
    """Work out the layout from the `task` that the user named, the YAML's `settings`, and the lines."""
    task = task or settings.get("task")
    long = [fields for fields, _ in lines if len(fields) > _BOX_FIELDS]
    dialect = Dialect(is_pose=task == "pose")
    if settings.get("kpt_shape") and task not in ("segment", "obb"):
        points, axes = (_parse.whole(value, "kpt_shape") for value in settings["kpt_shape"])
        dialect.is_pose, dialect.keypoint_fields = True, points * axes
        long = [fields[:_BOX_FIELDS] + fields[_BOX_FIELDS + points * axes :] for fields in long]
        long = [fields for fields in long if len(fields) > _BOX_FIELDS]
    elif dialect.is_pose or (
        task is None and len(set(map(len, long))) == 1 and all(map(_has_keypoints, long))
    ):
        return Dialect(is_pose=True)

    # A fraction or a score can be spelled 1, so that alone needs more evidence.
    last = [fields[-1] for fields in long]
    dialect.track_last = any(_is_track(text) and int(text) > 1 for text in last) or (
        all(map(_is_track, last)) and (len(long) > 2 or all(len(fields) <= 7 for fields in long))
    )
    # JDE and FairMOT put the track after the class, and -1 where there is none.
    if long and not dialect.is_pose and all(len(f) == 6 and f[1].removeprefix("-").isdecimal() for f in long):
        dialect.track_first = len(long) == len(lines) and any(fields[1] != "0" for fields in long)
    dialect.is_rotated = task == "obb" or (task != "segment" and _only_rectangles(lines, dialect))
    return dialect


def parse_line(line: Line, names: dict[int, str], dialect: Dialect) -> _parse.Marked:
    """Read one object."""
    fields, size = line
    if len(fields) < _BOX_FIELDS:
        raise ValueError("expected a class, then centre x, centre y, width and height, or x y pairs")
    key = class_number(fields[0])
    if names and not names.get(key):
        raise ValueError(f"class {key} is not among the {len(names)} class names")
    values, score = dialect.coordinates_and_score(fields)
    if max(values) >= 2:
        raise ValueError(f"coordinates must be fractions of the image's size, not {max(values):g}")
    label = names.get(key, str(key))
    if len(values) == 4:
        x, y, width, height = (value * side for value, side in zip(values, size * 2, strict=True))
        return _parse.Marked(
            (x - width / 2, y - height / 2, x + width / 2, y + height / 2), label, score=score
        )
    points = coordinates(values, "coordinates").reshape(-1, 2) * size
    if dialect.is_rotated and len(points) == 4:
        return _parse.Marked(bounds(points), label, score=score, corners=points)
    return _parse.Marked(bounds(points), label, score=score, outline=Polygons([points]))


def format_lines(annotation: Annotation, numbers: dict[str, int], rotated: bool, scores: bool) -> str:
    """Write an image's objects. They are cut at its border, or else Ultralytics would drop it."""
    size, lines = np.array(annotation.size), []
    for index, box in enumerate(annotation.boxes):
        if annotation.labels[index] == IGNORE_LABEL:
            continue
        if rotated:
            corners = _parse.box_corners(box) if annotation.corners is None else annotation.corners[index]
            fractions = (corners / size).clip(0, 1)
        else:
            start, end = (box.reshape(2, 2) / size).clip(0, 1)
            fractions = np.array([(start + end) / 2, end - start])
        values = [numbers[composed(annotation.labels[index])], *fractions.ravel().tolist()]
        if scores and annotation.scores is not None:
            values.append(float(annotation.scores[index]))
        lines.append(" ".join(map(str, values)) + "\n")
    return "".join(lines)


def _is_track(text: str) -> bool:
    return text.isdecimal() and len(text) < 20 and int(text) > 0


def _has_keypoints(fields: list[str]) -> bool:
    """Say whether a box is followed by triples that end in a visibility of 0, 1 or 2."""
    try:
        values = np.array(fields, float)
    except ValueError:
        return False
    triples, rest = divmod(len(values) - _BOX_FIELDS, 3)
    return bool(triples and not rest and (values[3:5] > 0).all() and np.isin(values[7::3], (0, 1, 2)).all())


def _only_rectangles(lines: list[Line], dialect: Dialect) -> bool:
    """Say whether the lines that are not upright boxes are all rotated ones, rather than outlines."""
    whole, cut = list[np.ndarray](), list[np.ndarray]()
    for fields, size in lines:
        try:
            values = dialect.coordinates_and_score(fields)[0] if len(fields) > _BOX_FIELDS + 1 else []
        except ValueError:
            continue  # reported when the line is read
        if len(values) == 8:
            (cut if {0, 1} & set(values) else whole).append(np.reshape(values, (4, 2)).clip(-2, 2) * size)
        elif len(values) > 4:
            return False
    # The border may have cut a rectangle's corners, so those that touch it speak only if no others do.
    corners = np.reshape(whole or cut, (-1, 4, 2))
    # A rectangle's diagonals are equally long, and share their middle.
    diagonals = np.linalg.norm(corners[:, :2] - corners[:, 2:], axis=2)
    gaps = np.linalg.norm(corners[:, ::2].mean(axis=1) - corners[:, 1::2].mean(axis=1), axis=1)
    tolerances = 1 + _RECTANGLE_TOLERANCE * diagonals.max(axis=1)
    return bool((np.maximum(gaps, np.ptp(diagonals, axis=1)) <= tolerances).all())
