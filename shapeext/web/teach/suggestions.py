"""Which method and search options fit the user's boxes."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
from PIL import Image
from skimage.filters import threshold_otsu

from shapeext.core.geometry import box_sides
from shapeext.core.image import PreparedImage
from shapeext.core.scale_space import ScaleSpace
from shapeext.inspection.rectifying import rectify
from shapeext.recognition.examples import Example
from shapeext.recognition.lessons import Mark, Settings
from shapeext.recognition.training import train

_COMPARED = 4  # boxes of each label; later ones are mostly what the method itself found
_SIDE, _MARGIN = 96, 0.25  # a crop's box is at most this many pixels long, with this share of that round it
_INK = 0.8  # the share of a box's variance that two tones explain in a drawing or a silhouette
_PAPER = 0.03  # the deviation of its commoner tone, as a share of their difference
# The least rigid score and correlation of a copy. A wire or a wider stroke costs a symbol much of both.
_COPY, _INK_COPY = (0.8, 0.9), (0.4, 0.4)
_ELONGATED = 1.4


class _Crop(NamedTuple):
    grey: np.ndarray
    box: np.ndarray

    @property
    def inside(self) -> np.ndarray:
        left, top, right, bottom = np.rint(self.box).astype(int)
        return self.grey[top:bottom, left:right]


class _Fit(NamedTuple):
    """Whether a box holds a copy of another, and whether it looks more like its mirror image."""

    copy: bool
    mirrored: bool


class Suggester:
    """Compares each label's first box with its next few, and remembers what it saw."""

    def __init__(self, read: Callable[[Path], PreparedImage]) -> None:
        self._read = read
        self._crop, self._fit = lru_cache(512)(self._cut), lru_cache(512)(self._compare)

    def suggest(self, objects: Sequence[Mark]) -> Settings:
        """Rigid suits boxes that are copies of each other and, unless several boxes all differ, ink."""
        by_label: dict[str, list[Mark]] = {}
        for mark in objects:
            by_label.setdefault(mark.label, []).append(mark)
        rigid, mirror, turned = [], False, False
        for first, *others in by_label.values():
            fits = [self._fit(first, other) for other in others[: _COMPARED - 1]]
            copies = [fit.copy for fit in fits]
            if _is_ink(self._crop(first).inside):
                rigid.append(any(copies) or len(copies) < _COMPARED - 1)
            else:
                rigid.append(sum(copies) > len(copies) / 2)
            mirror |= any(fit.mirrored for fit in fits)
            aspects = np.divide(*box_sides(np.array([mark.box for mark in (first, *others[:_COMPARED])])).T)
            turned |= bool(aspects.max() > _ELONGATED and aspects.min() < 1 / _ELONGATED)
        if rigid and fmean(rigid) >= 0.5:
            return Settings("rigid", True, mirror)
        return Settings("category", turned, mirror)

    def _cut(self, mark: Mark) -> _Crop:
        box, longer = np.array(mark.box), box_sides(np.array(mark.box)).max()
        left, top, right, bottom = (
            (box + (_MARGIN * longer + 4) * np.array([-1, -1, 1, 1])).clip(0).astype(int)
        )
        space = ScaleSpace(np.ascontiguousarray(self._read(mark.image).grey[top:bottom, left:right]))
        grid = space.grid(max(longer / _SIDE, 1))
        return _Crop(np.array(space.sample(grid)), ((box - (left, top, left, top)) / grid.step).clip(0))

    def _compare(self, first: Mark, second: Mark) -> _Fit:
        source, target = self._crop(first), self._crop(second)
        try:
            model = train([Example(source.grey, source.box)], "rigid", workers=1)
        except ValueError:  # it has no contour
            return _Fit(False, False)
        (score, needed), correlations = _INK_COPY if _is_ink(source.inside) else _COPY, []
        for grey in target.grey, target.grey[:, ::-1]:
            found = model.find(grey, min_score=score, max_count=1, workers=1)
            correlations.append(
                max([_correlation(source.inside, view) for view in rectify(model, grey, found)], default=0)
            )
        if max(correlations) >= needed:
            return _Fit(True, correlations[1] > correlations[0] + 0.1)
        plain, flipped = (
            _correlation(_slopes(source.inside), _slopes(target.inside[:, ::step])) for step in (1, -1)
        )
        return _Fit(False, flipped > max(plain + 0.2, 0.4))


def _is_ink(grey: np.ndarray) -> bool:
    if not grey.size or np.ptp(grey) == 0:
        return False
    bright = grey > threshold_otsu(grey)
    rare, common = sorted((grey[bright], grey[~bright]), key=len)
    step = abs(rare.mean() - common.mean())
    explained = bright.mean() * (1 - bright.mean()) * step**2 / grey.var()
    return bool(explained > _INK and np.median(abs(common - np.median(common))) < _PAPER * step)


def _slopes(grey: np.ndarray) -> np.ndarray:
    """Return the gradient on a coarse grid over the box, whatever its sides."""
    coarse = np.asarray(
        Image.fromarray(np.ascontiguousarray(grey)).resize((12, 12), Image.Resampling.BILINEAR)
    )
    return np.hstack(np.gradient(coarse))


def _correlation(a: np.ndarray, b: np.ndarray) -> float:
    shared = tuple(slice(min(sides)) for sides in zip(a.shape, b.shape, strict=True))
    a, b = (each[shared] - each[shared].mean() for each in (a, b))
    return float((a * b).sum() / (np.sqrt((a * a).sum() * (b * b).sum()) + 1e-12))
