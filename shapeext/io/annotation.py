"""The objects marked in one image."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from shapeext.core import checks
from shapeext.io.decoders.picture import check_pixel_count
from shapeext.io.files import PathLike, as_path
from shapeext.io.outlines import Outline, coordinates

# Widths, centres and fractions of the image lose the last bits of a float, but never this many.
DECIMALS = 8
MAX_LABEL_LENGTH = 1000
# LabelMe's label for a region in which nothing counts.
IGNORE_LABEL = "__ignore__"
POSE_COLUMNS = "x", "y", "degrees", "scale", "mirrored", "visible"


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Annotation:
    """The objects in one image: ground truth, or detections if it has scores.

    Parameters
    ----------
    path : path
        The image file.
    size : (width, height)
    boxes : array of shape (N, 4)
        x0, y0, x1, y1 on pixel edges, kept to 8 decimals and never clipped. At least half of a box's
        width and of its height must be inside the image; a scored box need only touch it.
    labels : N strings, or one for all
    ignored : N booleans, optional
        Objects that count neither as found nor as missed: COCO's ``iscrowd``, VOC's ``difficult``.
    scores : N numbers, optional
    corners : array of shape (N, 4, 2), optional
        The corners of rotated boxes, in order around each, on pixel edges.
    outlines : N of Polygons, RunLengths or None, optional
        What `mask` draws.
    image_id : int or str, optional
        The image's id in the COCO file that it came from.
    category_ids : mapping from label to int, optional
        All the categories of that file.
    poses : array of shape (N, 6), optional
        The `POSE_COLUMNS` of detections, which a CSV file keeps.
    """

    path: Path
    size: tuple[int, int]
    boxes: np.ndarray
    labels: np.ndarray
    ignored: np.ndarray
    scores: np.ndarray | None
    corners: np.ndarray | None
    outlines: tuple[Outline | None, ...]
    image_id: int | str | None
    category_ids: Mapping[str, int]
    poses: np.ndarray | None

    def __init__(
        self,
        path: PathLike,
        size: tuple[int, int],
        boxes: Any = (),
        labels: Any = "object",
        ignored: Any = None,
        scores: Any = None,
        corners: Any = None,
        outlines: Any = None,
        image_id: int | str | None = None,
        category_ids: Mapping[str, int] | None = None,
        poses: Any = None,
    ) -> None:
        size = _checked_size(size)
        boxes = _points(boxes, "boxes", (4,))
        for fault in box_faults(boxes, size, scores is not None).values():
            raise ValueError(fault)
        count = len(boxes)
        columns: dict[str, Any] = {
            "boxes": boxes,
            "labels": _checked_labels([labels] * count if isinstance(labels, str) else labels),
            "ignored": np.zeros(count, bool) if ignored is None else np.array(ignored, bool).reshape(-1),
            "scores": None if scores is None else coordinates(scores, "scores").reshape(-1),
            "corners": None if corners is None else _points(corners, "corners", (4, 2)),
            "outlines": (None,) * count if outlines is None else tuple(outlines),
            "poses": None if poses is None else _points(poses, "poses", (len(POSE_COLUMNS),)),
        }
        for name, column in columns.items():
            if column is not None and len(column) != count:
                raise ValueError(f"{name} has {len(column)} entries for {count} boxes")
            if isinstance(column, np.ndarray):
                column.flags.writeable = False
        if image_id is not None and not isinstance(image_id, str):
            image_id = checks.integer("image_id", image_id, -np.inf)
        vars(self).update(
            columns, path=as_path(path), size=size, image_id=image_id, category_ids=category_ids or {}
        )

    def mask(self, index: int) -> np.ndarray | None:
        """Return object `index` as a (height, width) boolean array, or None if it has only a box."""
        outline = self.outlines[checks.integer("index", index, -len(self), len(self) - 1)]
        try:
            return None if outline is None else outline.mask(*self.size)
        except ValueError as error:
            raise ValueError(f"object {index} of {self.path}: {error}") from None

    def with_objects(self, boxes: Any, labels: Any, scores: Any = None, corners: Any = None) -> "Annotation":
        """Return other objects for the same image and COCO ids, such as detections to export."""
        ids: dict[str, Any] = {"image_id": self.image_id, "category_ids": self.category_ids}
        return Annotation(self.path, self.size, boxes, labels, scores=scores, corners=corners, **ids)

    def with_detections(self, found: Any) -> "Annotation":
        """Return the `Detections` that a model found in the same image, with their poses, to export."""
        corners = found.corners if found.angles.round(9).any() else None
        poses = np.c_[found.positions, np.degrees(found.angles), found.scales, found.mirrored, found.visible]
        return replace(self.with_objects(found.boxes, found.labels, found.scores, corners), poses=poses)

    def _values(self) -> tuple[Any, ...]:
        return tuple(getattr(self, field.name) for field in fields(self))

    def __len__(self) -> int:
        return len(self.boxes)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Annotation):
            return NotImplemented
        return all(
            np.array_equal(a, b) if isinstance(a, np.ndarray) or isinstance(b, np.ndarray) else a == b
            for a, b in zip(self._values(), other._values(), strict=True)
        )

    def __reduce__(self) -> tuple[Any, ...]:
        # Going through the constructor freezes the arrays again.
        return Annotation, self._values()

    def __repr__(self) -> str:
        return f"<Annotation of {len(self)}: {self.path.name}, {self.size[0]}x{self.size[1]}>"


def _checked_size(size: Any) -> tuple[int, int]:
    try:
        width, height = size
    except (TypeError, ValueError):
        raise TypeError(f"size must be a pair (width, height), not {size!r}") from None
    width, height = checks.integer("width", width, 1), checks.integer("height", height, 1)
    check_pixel_count(width, height, "the image")
    return width, height


def _checked_labels(labels: Any) -> np.ndarray:
    labels = labels.tolist() if isinstance(labels, np.ndarray) else list(labels)
    for kind in set(map(type, labels)):
        if not issubclass(kind, str):
            raise TypeError(f"labels must be text, not {kind.__name__}")
    for label in set(labels):
        if not 0 < len(label) <= MAX_LABEL_LENGTH:
            raise ValueError(f"labels must have from 1 to {MAX_LABEL_LENGTH} characters, not {len(label)}")
    return np.array(labels, dtype=str)


def _points(values: Any, name: str, shape: tuple[int, ...]) -> np.ndarray:
    array = coordinates(values, name)
    if array.size and array.shape[1:] != shape:
        raise ValueError(f"{name} must have shape (N, {', '.join(map(str, shape))}), not {array.shape}")
    return array.reshape(-1, *shape).round(DECIMALS) + 0.0  # The sum turns -0.0 into 0.0.


def box_faults(boxes: np.ndarray, size: tuple[int, int], scored: bool) -> dict[int, str]:
    """Say, by row, what is wrong with each of the (N, 4) boxes that an annotation cannot hold."""
    extent = boxes[:, 2:] - boxes[:, :2]
    inside = np.minimum(boxes[:, 2:], size) - np.maximum(boxes[:, :2], 0)
    wrong = (extent < 0) | (inside < (0 if scored else 0.5) * extent)
    faults = {}
    for row in np.flatnonzero(wrong.any(axis=1)).tolist() if wrong.any() else ():
        if (extent[row] < 0).any():
            reason = "is inverted: it must be (x0, y0, x1, y1) with x0 <= x1 and y0 <= y1"
        else:
            reason = f"is mostly or wholly outside the {size[0]}x{size[1]} image"
        faults[row] = f"box ({', '.join(f'{value:g}' for value in boxes[row])}) {reason}"
    return faults
