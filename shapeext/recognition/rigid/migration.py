"""Rigid models of earlier formats.

Format 1 holds no pixels, only gradients: the contour's normals, and for shaded parts a lattice of slopes.
Integrating them (Frankot and Chellappa) gives a picture, from which an appearance is learned as usual.
"""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from shapeext.core.geometry import to_edges, transform_points
from shapeext.core.image import PreparedImage, Tones
from shapeext.recognition import storage
from shapeext.recognition.model import Model
from shapeext.recognition.rigid._icp import POINTS
from shapeext.recognition.rigid.appearance import CHANNELS, PLAINNESS, Appearance, learn_appearance
from shapeext.recognition.rigid.bank import check_contours
from shapeext.recognition.rigid.contour import LEVELS, SMALLEST_RADIUS, Contour
from shapeext.recognition.rigid.crops import Crop
from shapeext.recognition.rigid.patches import no_patches
from shapeext.recognition.rigid.rule import fitted_rule
from shapeext.recognition.rigid.training import parameters_for

_SLOPES = 22
_SCHEMA_1: storage.Schema = {
    **Model.schema,
    "contour_points": ("f4", "contours", LEVELS, POINTS, 4),
    "contour_frames": ("f8", "contours", 4),
    "shading_lattices": ("f8", "contours", 2, 3),
    "shading_slopes": ("f4", "contours", _SLOPES, _SLOPES, 2),
}
_FINEST_RADIUS_1 = 256
_RADIUS, _SIDE = 36, 128  # of the contour in its picture at most, and of the picture
_RIM = 2
_CAUTION = 2.2  # in log odds: a picture from slopes alone is vague, and more things resemble it
_LEAST_SUPPORT = 0.2  # format 1 let shading speak for a fit with hardly any edges


def from_format_1(arrays: dict[str, np.ndarray]) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """Return the arrays and parameters of a model that was stored in format 1."""
    arrays = storage.checked_arrays(arrays, _SCHEMA_1)
    lattices, slopes = arrays.pop("shading_lattices"), arrays.pop("shading_slopes")
    radii = np.maximum(arrays["contour_frames"][:, 2], SMALLEST_RADIUS)
    finest = radii / 2 ** (np.rint(2 * np.log2(radii / _FINEST_RADIUS_1)).clip(0) / 2)
    points, frames = arrays["contour_points"], np.c_[arrays["contour_frames"], finest]
    check_contours(points, frames)
    if not (lattices.diagonal(axis1=1, axis2=2) > 1e-6).all():
        raise ValueError("shading_lattices has a lattice of no size")

    layers, lattice_frames = map(
        np.array, zip(*map(_appearance, points, frames, lattices, slopes), strict=True)
    )
    lattice_frames[:, CHANNELS] = 0
    examples, numbers = len(arrays["example_labels"]), np.arange(len(frames))
    arrays["contour_examples"] = np.where(numbers < examples, numbers, -1)
    arrays |= {"contour_frames": frames, "appearance_layers": layers, "appearance_frames": lattice_frames}
    parameters = replace(parameters_for(len(frames)), stretch=0)
    arrays |= fitted_rule()
    if slopes.any():
        parameters = replace(parameters, least_support=_LEAST_SUPPORT)
        arrays["rule_output"] = np.r_[arrays["rule_output"][:-1], arrays["rule_output"][-1] - _CAUTION]
    return arrays | no_patches(examples), asdict(parameters)


def _appearance(points: np.ndarray, frame: np.ndarray, lattice: np.ndarray, slopes: np.ndarray) -> Appearance:
    radius, middle = min(frame[2], _RADIUS), (_SIDE - 1) / 2
    rim = np.array([[-1.5, -1.5], [_SLOPES + 0.5] * 2])  # the lattice lay this far within the example's box
    box = to_edges(middle + radius * transform_points(lattice, rim)).clip((0, 0), _SIDE - 2).ravel()
    box[2:] = np.maximum(box[2:], box[:2] + 2)
    if slopes.any():
        mirrored = np.concatenate([slopes, slopes[:, ::-1] * (-1, 1)], axis=1)
        shading = _integrated(np.concatenate([mirrored, mirrored[::-1] * (1, -1)]), 0)[:_SLOPES, :_SLOPES]
        places = ((np.arange(_SIDE) - middle) / radius - lattice[:, 2:]) / lattice.diagonal()[:, None]
        across, down = (1 - abs(places.clip(0, _SLOPES - 1)[..., None] - np.arange(_SLOPES))).clip(0)
        picture = down @ shading @ across.T
    else:
        level = int(np.clip(2 * np.log2(frame[4] / radius) + 0.5, 0, LEVELS - 1))
        across, down = (
            1 - abs((middle + radius * points[level, :, :2].T)[..., None] - np.arange(_SIDE))
        ).clip(0)
        picture = _integrated(
            np.stack([down.T * normal @ across for normal in points[level, :, 2:].T], axis=2), 0.5
        )
    picture = ((picture - picture.min()) / (np.ptp(picture) or 1)).astype(np.float32)
    crop = Crop(PreparedImage(picture, None, Tones(0, 1, 1 / 255)), box, np.zeros(2))
    contour = Contour(points, np.array([middle, middle, radius, 0, radius]))
    if not slopes.any():
        return learn_appearance(crop, contour)
    # The slopes stop short of the box, and say nothing of the background.
    left, top, right, bottom = np.rint(box).astype(int) + _RIM * np.array([1, 1, -1, -1])
    unknown = np.ones((_SIDE, _SIDE), bool)
    unknown[top:bottom, left:right] = False
    learned = learn_appearance(crop._replace(erased=unknown), contour)
    learned.frame[PLAINNESS] = 0
    return learned


def _integrated(gradients: np.ndarray, sigma: float) -> np.ndarray:
    """Return the periodic picture whose gradients are nearest these (side, side, 2), blurred."""
    across, down = np.meshgrid(*2 * [2 * np.pi * np.fft.fftfreq(len(gradients))])
    squares = across**2 + down**2
    divergence = -1j * (across * np.fft.fft2(gradients[..., 0]) + down * np.fft.fft2(gradients[..., 1]))
    return np.fft.ifft2(divergence / np.maximum(squares, 1e-9) * np.exp(-(sigma**2) * squares / 2)).real
