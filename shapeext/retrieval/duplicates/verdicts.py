"""The comparison of two files, as a task that any executor can run."""

import hashlib
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shapeext.io.pages import split_page
from shapeext.retrieval.duplicates.alignment import alignments
from shapeext.retrieval.duplicates.copies import Claim, copy_in
from shapeext.retrieval.duplicates.differences import Differences, widened
from shapeext.retrieval.duplicates.edits import edit_in
from shapeext.retrieval.duplicates.layers import corners
from shapeext.retrieval.duplicates.pictures import read_picture

_MOST_BOXES = 100


class Verdict(NamedTuple):
    """How two files are related.

    Attributes
    ----------
    keeper
        Which of the two, 0 or 1, is the one to keep. The other is the member.
    is_copy
        Whether the member shows nothing that the keeper lacks. If not, it is an edit.
    changes
        Words for what leads from the keeper to the member.
    pose
        The 2 x 3 matrix from the member's pixel edges to the keeper's.
    boxes
        Where the member differs, on its own pixel edges.
    """

    keeper: int
    is_copy: bool
    changes: list[str]
    pose: list[list[float]]
    boxes: list[list[float]]

    @classmethod
    def from_bytes(cls, blob: bytes) -> "Verdict | None":
        return cls(*json.loads(blob)) if blob else None

    def to_bytes(self) -> bytes:
        return json.dumps(self).encode()


IDENTICAL = Verdict(0, True, ["identical"], [[1, 0, 0], [0, 1, 0]], [])


def compare_files(older: str, newer: str, edited: bool) -> bytes:
    """Return a verdict's bytes, or none for unrelated pictures."""
    (first, *first_page), (second, *second_page) = split_page(older), split_page(newer)
    if first_page == second_page and _have_same_bytes(first, second):
        return IDENTICAL.to_bytes()
    a, b = read_picture(older), read_picture(newer)
    pairs = []
    for pair in alignments(a, b):
        if claim := copy_in(pair, a):
            return _verdict(claim, claim.keeper is b, True, claim.changes() or ["saved again"], [])
        pairs.append(pair)
    for pair in pairs if edited else ():
        if edit := edit_in(pair, a):
            return _verdict(edit.claim, edit.claim.keeper is b, False, edit.changes, edit.marks)
    return b""


def _have_same_bytes(first: Path, second: Path) -> bool:
    """Unlike `filecmp`, this remembers no earlier answer."""
    if first.stat().st_size != second.stat().st_size:
        return False
    with first.open("rb") as a, second.open("rb") as b:
        return hashlib.file_digest(a, "sha256").digest() == hashlib.file_digest(b, "sha256").digest()


def _verdict(claim: Claim, keeper: int, is_copy: bool, changes: list[str], marks: list[Differences]) -> bytes:
    boxes = []
    to_member = np.eye(3) if claim.member is claim.pair.coarse else claim.pair.fit.pose
    for left, top, right, bottom in _marked_boxes(marks):
        shift = np.array([[1, 0, left], [0, 1, top], [0, 0, 1]])
        places = corners((right - left, bottom - top), to_member @ shift).clip(0, claim.member.size)
        boxes.append(np.r_[places.min(axis=0), places.max(axis=0)].round(1).tolist())
    return Verdict(int(keeper), is_copy, changes, claim.pose[:2].round(6).tolist(), boxes).to_bytes()


def _marked_boxes(marks: list[Differences]) -> list[list[int]]:
    """Join the cells that differ in any plane into boxes on the coarse picture, the largest first."""
    if not any(found.any for found in marks):
        return []
    from scipy import ndimage  # slow to import

    shape, cell = marks[0].excess.shape, marks[0].cell
    differs = marks[0].excess > 1
    for found in marks[1:]:
        differs |= found.on_cells(shape, cell)
    # The letters of a caption make one box.
    labels = ndimage.label(widened(widened(differs)))[0] * differs
    boxes = [
        [x.start * cell, y.start * cell, x.stop * cell, y.stop * cell]
        for y, x in ndimage.find_objects(labels)
    ]
    return sorted(boxes, key=lambda box: (box[0] - box[2]) * (box[3] - box[1]))[:_MOST_BOXES]
