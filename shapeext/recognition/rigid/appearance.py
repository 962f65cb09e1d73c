"""The appearance that is learned from one example: its tones on a small lattice, and where they count."""

from typing import NamedTuple

import numpy as np

from shapeext._kernels import Plane
from shapeext.core.geometry import box_corners, to_points
from shapeext.core.scale_space import Pyramid
from shapeext.recognition.rigid._lattices import LATTICE, Sampler
from shapeext.recognition.rigid.contour import FARTHEST, Contour
from shapeext.recognition.rigid.crops import Crop

PICTURE, TRANSPARENCY, BODY, SURROUND, INK, TONES = range(6)
BLUR, CHANNELS, CUT_OUT, PLAINNESS, CONTRAST = range(4, 9)
FRAME_COLUMNS: int = 9

_MARGIN = 3.5  # cells round the contour
_NARROWEST = 0.55  # half the lattice's width, in radii, however thin the contour
_SAME_TONE, _INK_TONE = 0.1, 0.2  # differences from the background, as shares of the contrast
_SMALL, _THIN = 14, 0.27  # a radius in pixels, and the deviation across the contour in radii
_PLAIN = 0.55  # of the box's border has one tone, if the example lies on a plain background


class Appearance(NamedTuple):
    """An example on a lattice that spans its contour and a margin.

    Attributes
    ----------
    layers : (LAYERS, LATTICE, LATTICE) float16
        PICTURE is the mixture of channels that varies most, and TONES are the three channels. INK weighs the
        object itself, BODY that with what it encloses and a rim, and SURROUND the rest. TRANSPARENCY is
        that of a cut-out with a picture of its own.
    frame : (FRAME_COLUMNS,) float32
        The first cell's x and y and the cells' width and height, in radii. BLUR is the width of the pixels
        that were sampled, CHANNELS the number of TONES that are known, CUT_OUT whether TRANSPARENCY is used,
        PLAINNESS the share of the border that has one tone, and CONTRAST the range of the tones.
    """

    layers: np.ndarray
    frame: np.ndarray


def spanning_lattices(low: np.ndarray, high: np.ndarray, radii: np.ndarray | float = 1) -> np.ndarray:
    """Return the (..., 2, 3) transforms from column and row, for contours between these (..., 2) corners."""
    pitches = np.maximum(high - low, 2 * _NARROWEST * radii) / (LATTICE - 1 - 2 * _MARGIN)
    first = (low + high - (LATTICE - 1) * pitches) / 2
    return np.concatenate([pitches[..., None] * np.eye(2), first[..., None]], axis=-1)


def learn_appearance(crop: Crop, contour: Contour) -> Appearance:
    """Sample an example, and tell its body from its background."""
    centre, radius = contour.frame[:2] - crop.corner, contour.frame[2]
    points = contour.points[0, :, :2].astype(float)
    plainness = 1.0 if crop.mask is not None or crop.opacity is not None else _plainness(crop)
    # Only the blank space round it tells a small stroke, such as a minus sign, from a piece of lettering.
    is_stroke = radius < _SMALL and np.linalg.eigvalsh(np.cov(points.T))[0] < _THIN**2
    if is_stroke or plainness < _PLAIN:  # all of the box is the object, with or without edges
        points = ((to_points(box_corners(crop.box)) - centre) / radius).clip(-FARTHEST, FARTHEST)
    lattice = spanning_lattices(points.min(axis=0), points.max(axis=0))
    onto = radius * lattice + np.c_[np.zeros((2, 2)), centre]
    octaves = int(onto.diagonal().max()).bit_length() + 1

    def sampled(plane: np.ndarray) -> np.ndarray:
        return Sampler([Pyramid(Plane(plane.astype(np.float32)))], octaves).sample(onto[None])[0][0, 0]

    (tones,), (step,) = Sampler(crop.image.channels, octaves).sample(onto[None])
    places = np.indices((LATTICE, LATTICE)).T * onto.diagonal() + onto[:, 2]
    low, high = to_points(crop.box).reshape(2, 2)
    known = ((places > low - 0.5) & (places < high + 0.5)).all(axis=2)
    erased = np.zeros_like(known) if crop.erased is None else _grown(sampled(crop.erased) > 0.1)
    transparency = np.zeros(known.shape)
    if crop.opacity is not None:
        opacity = sampled(crop.opacity) / crop.opacity.max()
        ink = opacity * known * (1 if crop.mask is None else sampled(crop.mask))
        body = _grown(_grown(ink > _INK_TONE))
        transparency = 1 - opacity
    elif crop.mask is not None:
        ink = sampled(crop.mask) * known
        body = _grown(_grown(ink > 0.5))
    elif plainness >= _PLAIN:
        # Ink that reaches the image's border may or may not go on beyond it.
        is_beyond = ((places < -0.5) | (places > np.subtract(crop.image.shape[::-1], 0.5))).any(axis=2)
        erased = erased | is_beyond & (_ink(tones, np.ones_like(known)) > _INK_TONE)
        ink = _ink(tones, known & ~erased)
        body = _grown(_grown(_filled(ink > _INK_TONE)))
    else:
        ink, body = known.astype(float), known
    body = body | known & is_stroke
    inner = np.pad(np.ones((LATTICE - 2, LATTICE - 2), bool), 1) & ~erased
    body = body & inner if (body & inner).any() else inner

    inside = tones[:, body].astype(float) if body.any() else np.zeros((len(tones), 1))
    mixture = np.linalg.eigh(np.atleast_2d(np.cov(inside, bias=True)))[1][:, -1]
    picture = np.tensordot(mixture, tones - inside.mean(axis=1)[:, None, None], 1)
    contrast = max(float(np.ptp(mixture @ inside)), 1e-6)
    # Where the picture is nothing but its opacity, there is no background to allow for.
    apart = abs(picture - picture[np.unravel_index(transparency.argmax(), known.shape)]) / contrast
    is_cut_out = transparency.any() and abs(apart + transparency - 1)[body].max(initial=0) > _INK_TONE
    layers = [picture / contrast, transparency, body, inner & ~body, (ink * inner) ** 3, *tones]
    layers += [np.zeros(known.shape)] * (3 - len(tones))
    frame = [*lattice[:, 2], *lattice.diagonal(), step / radius, len(tones), is_cut_out, plainness, contrast]
    return Appearance(np.clip(layers, -1e4, 1e4).astype(np.float16), np.array(frame, np.float32))


def _plainness(crop: Crop) -> float:
    """Return the share of the pixels just round the box that are of one tone."""
    left, top, right, bottom = (np.rint(crop.box).astype(int) + np.array([-1, -1, 1, 1])).clip(0)
    pixels = np.atleast_3d(crop.image.pixels[top:bottom, left:right]).astype(np.float32)
    border = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    strays = abs(border - np.median(border, axis=0)).max(axis=1)
    return float((strays <= _SAME_TONE * np.ptp(pixels, axis=(0, 1)).max()).mean())


def _ink(tones: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Return how far each known cell is from the background's tone, from 0 to 1."""
    border = np.concatenate([tones[:, [1, -2]], tones[:, :, [1, -2]].swapaxes(1, 2)], axis=1)
    apart = np.linalg.norm(tones - np.median(border, axis=(1, 2), keepdims=True), axis=0) * known
    return (apart / max(0.8 * apart.max(), 1e-12)).clip(0, 1)


def _grown(cells: np.ndarray) -> np.ndarray:
    padded = np.pad(cells, 1)
    return cells | padded[:-2, 1:-1] | padded[2:, 1:-1] | padded[1:-1, :-2] | padded[1:-1, 2:]


def _filled(cells: np.ndarray) -> np.ndarray:
    """Return the cells with those that they enclose. SciPy's call would cost more to import than to train."""
    outside = np.pad(np.zeros((LATTICE - 2, LATTICE - 2), bool), 1, constant_values=True) & ~cells
    while (grown := _grown(outside) & ~cells).sum() > outside.sum():
        outside = grown
    return ~outside
