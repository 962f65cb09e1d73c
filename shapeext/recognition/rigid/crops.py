"""An example, cut out of its image and given the margin that it may lack."""

from typing import NamedTuple

import numpy as np

from shapeext.core.geometry import box_sides
from shapeext.core.image import PreparedImage
from shapeext.recognition.examples import Specimen
from shapeext.recognition.rigid.cut_outs import backed_views, is_cut_out
from shapeext.recognition.rigid.foreign_ink import without_foreign_ink

_CONTEXT = 0.15  # of the box, kept round it so that smoothing sees the real surroundings
_SAME_TONE = 0.1  # of the picture's range
_LEAST_OUTLINE = 0.1  # of a picture's inner edges; less ink than this on its border is no lost outline


class Crop(NamedTuple):
    """An example's box and its close surroundings, whose first pixel is at `corner` in the example.

    Attributes
    ----------
    mask : (height, width) bool, or None
        Edges on and inside it are the object's.
    opacity : (height, width) float32, or None
        That of a cut-out, whose outline is its own whatever lies behind.
    erased : (height, width) bool, or None
        What was made transparent in an otherwise whole picture. Its rim is no edge of the object.
    """

    image: PreparedImage
    box: np.ndarray
    corner: np.ndarray
    mask: np.ndarray | None = None
    opacity: np.ndarray | None = None
    erased: np.ndarray | None = None


def cut_crops(specimen: Specimen) -> list[Crop]:
    """Return the views of an example to learn. Where its image ends at the object, the background goes on."""
    context = int(_CONTEXT * box_sides(specimen.box).max()) + 4
    wanted = np.rint(specimen.box).astype(int) + context * np.array([-1, -1, 1, 1])
    left, top, right, bottom = window = wanted.clip(0, 2 * specimen.image.shape[::-1])
    image, box = specimen.image.crop(left, top, right, bottom), specimen.box - np.tile(window[:2], 2)
    crop = Crop(
        image, box, window[:2], None if specimen.mask is None else specimen.mask[top:bottom, left:right]
    )
    missing, opacity = abs(wanted - window), image.opacity

    if opacity is not None and opacity.min() < 0.5:
        if not is_cut_out(image, opacity):
            return [crop._replace(erased=opacity < 0.5)]
        return [
            _padded(crop._replace(opacity=opacity), *view, missing) for view in backed_views(image, opacity)
        ]
    if crop.mask is not None:
        return [crop]
    if (abs(specimen.box - window) < 1).sum() < 2:
        return [crop._replace(image=PreparedImage(without_foreign_ink(image.pixels, box), None, image.tones))]
    background = _lost_background(image.pixels)
    return [crop if background is None else _padded(crop, image.pixels, background, missing)]


def _padded(crop: Crop, pixels: np.ndarray, background: np.ndarray, widths: np.ndarray) -> Crop:
    """Return the crop with other pixels, and with background to the left, top, right and bottom."""
    rims, corner = widths.reshape(2, 2).T[::-1], widths[:2]
    padded = np.full((*(crop.image.shape + rims.sum(axis=1)), *pixels.shape[2:]), background, pixels.dtype)
    padded[corner[1] : corner[1] + len(pixels), corner[0] : corner[0] + pixels.shape[1]] = pixels
    mask, opacity = (None if each is None else np.pad(each, rims) for each in (crop.mask, crop.opacity))
    image = PreparedImage(padded, None, crop.image.tones)
    return Crop(image, crop.box + np.tile(corner, 2), crop.corner - corner, mask, opacity)


def _sides(plane: np.ndarray) -> list[np.ndarray]:
    return [plane[0], plane[-1], plane[:, 0], plane[:, -1]]


def _corners(plane: np.ndarray) -> np.ndarray:
    return plane[[0, 0, -1, -1], [0, -1, 0, -1]]


def _lost_background(pixels: np.ndarray) -> np.ndarray | None:
    """Return the plain tone that lay round a tight crop, if much of the object's outline went with it."""
    values = np.atleast_3d(pixels).astype(np.float32)
    width = _SAME_TONE * np.ptp(values, axis=(0, 1)).max()
    corners = _corners(values)
    alike = [abs(values - corner).max(axis=2) <= width for corner in corners]
    votes = [_corners(each).sum() + np.concatenate(_sides(each)).mean() for each in alike]
    best = int(np.argmax(votes))
    if not all(side.any() for side in _sides(~alike[best])):
        # The object of a tight crop touches all four sides, so a tone that does not is its background.
        others = [
            i for i in range(4) if not _corners(alike[best])[i] and (alike[i] | alike[best]).mean() > 0.9
        ]
        if not others or np.concatenate(_sides(alike[others[0]])).mean() < 0.2:
            return None
        best = others[0]
    elif votes[best] < 2 or alike[best].mean() < 0.08:
        return None
    ink = ~alike[best]
    inner = np.diff(ink, axis=0).sum() + np.diff(ink, axis=1).sum()
    if np.concatenate(_sides(ink)).sum() < _LEAST_OUTLINE * inner:
        return None
    return _corners(pixels)[best]
