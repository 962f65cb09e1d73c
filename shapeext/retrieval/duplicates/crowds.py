"""Candidates among look-alikes, such as the invoices of one firm, which no signature can tell apart.

Each is described by its marks: what is left when a reference from the crowd is subtracted, and the noise cut
off. Marks are sparse, so a count sketch (Charikar, Chen and Farach-Colton, 2002) keeps their distances.
"""

import math
from functools import lru_cache

import numpy as np

from shapeext.io.pages import split_page
from shapeext.retrieval.duplicates.alignment import refine
from shapeext.retrieval.duplicates.candidates import Candidates
from shapeext.retrieval.duplicates.layers import Layer, Size, layer, turned_back
from shapeext.retrieval.duplicates.pictures import Picture, read_picture, resized
from shapeext.retrieval.duplicates.remaking import remake
from shapeext.retrieval.duplicates.sketches import FRAME_POSES, Thumbnail, turned_glances

LEAST_CROWD = 4
LENGTH = 128
_ALIKE = 0.85  # the correlation of two glances
_MOST_LEADERS = 1000  # each costs a pass over the rest, which are left to their sketches after that
_NEAREST, _SOURCES = 6, 8
_APART = 0.6  # beyond this share of its own marks, only a file's nearest is compared
_LINED_UP = 0.9
_SIDE, _LEAST_STEP = 512, 3  # marks are taken at most this finely, where halving a picture does not show
_NOISE = 3.0  # grey levels


class Crowd:
    """Look-alikes with their marks, from the results of `read_marks`.

    Attributes
    ----------
    files : (N,) int
    is_lined_up : (N,) bool
    """

    def __init__(
        self, files: np.ndarray, results: list[bytes], sides: np.ndarray, across: bool, workers: int
    ) -> None:
        table = np.frombuffer(b"".join(results), "<f4").reshape(len(files), 2 + LENGTH)
        self.files, self.is_lined_up, self._is_same_make = files, table[:, 0] > 0, table[:, 1] > 0
        self._marks = table[:, 2:] - np.median(table[:, 2:], axis=0)
        self._places = {number: place for place, number in enumerate(files.tolist())}
        self._all, self._sources = (
            Candidates(self._marks, rows, sides[files], across, workers)
            for rows in (np.arange(len(files)), np.flatnonzero(self._is_same_make))
        )

    def propose(self, numbers: np.ndarray, keepers: np.ndarray) -> list[list[int]]:
        """Return the files, outside its own group, that each of these is likeliest to match."""
        own, labels = np.array([self._places[number] for number in numbers.tolist()]), keepers[self.files]
        rows, distances = self._all.nearest(self._marks[own], own, labels, _NEAREST, np.inf)
        reach = np.maximum(_APART * np.linalg.norm(self._marks[own], axis=1), 1.1 * distances[:, 0])
        rows[distances > reach[:, None]] = -1
        # Reduced copies share their noise, and so lie nearer to each other than to their sources.
        sources = self._sources.nearest(self._marks[own], own, labels, _SOURCES, np.inf)[0]
        sources[self._is_same_make[own]] = -1
        ordered = np.hstack([sources[:, :2], rows, sources[:, 2:]])
        return [list(dict.fromkeys(self.files[found[found >= 0]].tolist())) for found in ordered]


def crowds_among(glances: np.ndarray) -> list[np.ndarray]:
    """Return the rows of each crowd. All resemble its first."""
    crowds, rest = [], np.arange(len(glances))
    for _ in range(_MOST_LEADERS):
        if len(rest) < LEAST_CROWD:
            break
        is_alike = (glances[rest] @ turned_glances(glances[rest[0]]).T).max(axis=1) > _ALIKE
        is_alike[0] = True
        if is_alike.sum() >= LEAST_CROWD:
            crowds.append(rest[is_alike])
        rest = rest[~is_alike]
    return crowds


def read_marks(path: str, reference: str) -> bytes:
    """Return float32: whether a picture lines up with the reference, and is stored alike, then its marks."""
    status = split_page(reference).file.stat()
    source, base, glance = read_reference(reference, (status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    picture = read_picture(path)
    frame = FRAME_POSES[(turned_glances(Thumbnail(picture.luma).glances[0]) @ glance).argmax()]
    from_base = np.diag([*picture.size, 1]) @ frame @ np.diag([1 / base.size[0], 1 / base.size[1], 1])

    def upright(luma: np.ndarray) -> Layer:
        return _reduced(turned_back(luma, from_base)[0], base.size, to_be_sampled=True)

    own = upright(picture.luma)
    fit = refine(base, own, np.eye(3))
    is_lined_up = fit is not None and fit.correlation > _LINED_UP
    pose = fit.pose if fit and is_lined_up else np.eye(3)
    moved, plain = own.on(base, pose, 2), base.pixels
    is_same_make = (picture.size, picture.jpeg) == (source.size, source.jpeg)
    # Resampling and compression leave traces as strong as a changed digit, so the reference gets them too.
    if is_lined_up and not is_same_make and abs(pose[0, 1]) < 1e-3:
        to_source = np.diag([*np.divide(source.size, base.size), 1]) @ np.linalg.inv(from_base @ pose)
        if remade := remake(source, picture, to_source):
            plain = upright(remade.luma).on(base, pose, 2)
    inside = np.flatnonzero(~np.isnan(moved))
    seen, expected = moved.ravel()[inside], plain.ravel()[inside]
    gain = fit.gain if fit and abs(fit.gain - 1) > 0.1 else 1
    left = seen / gain - expected
    left -= np.median(left[::7])
    marks = left - left.clip(-_NOISE, _NOISE)
    places = np.random.default_rng(0).integers(2 * LENGTH, size=moved.size, dtype=np.uint8)[inside]
    sums = np.bincount(places, marks, 2 * LENGTH)
    return np.r_[is_lined_up, is_same_make, sums[:LENGTH] - sums[LENGTH:]].astype("<f4").tobytes()


@lru_cache(1)
def read_reference(path: str, stamp: tuple[int, ...]) -> tuple[Picture, Layer, np.ndarray]:
    luma = (picture := read_picture(path)).luma
    side = math.sqrt(luma.size)
    step = max(side / _SIDE, min(_LEAST_STEP, side / 64), 1)
    size = max(8, round(luma.shape[1] / step)), max(8, round(luma.shape[0] / step))
    return picture, _reduced(luma, size, to_be_sampled=False), Thumbnail(luma).glances[0]


def _reduced(plane: np.ndarray, size: Size, to_be_sampled: bool) -> Layer:
    return layer(resized(plane, size), 1, 0.8, to_be_sampled)
