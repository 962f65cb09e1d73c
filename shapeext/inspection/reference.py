"""A good part, and views of other parts brought to its shape, sharpness and light."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from shapeext.core.geometry import box_corners, to_points, transform_points
from shapeext.core.image import PreparedImage
from shapeext.core.smoothing import gaussian
from shapeext.features.edges import detect_edges
from shapeext.inspection._sampling import profiles, steepest_rises
from shapeext.inspection.deformation import Deformer
from shapeext.inspection.fitting import quantile
from shapeext.inspection.lighting import Lighting
from shapeext.inspection.rectifying import compose, invert, warp_pixels
from shapeext.recognition.rigid.patches import Patch

SMOOTHING = 0.8  # pixels; all planes are compared at this blur, which calms noise and resampling
_COLOUR_SMOOTHING = 2.0  # more for colour, which JPEG and colour sensors record at half the resolution
_MASK_MARGIN = 3  # pixels round a mask that are inspected too, so that its outline is
_RIM, _LEAST_RIM = 0.01, 3  # of the patch's longer side, and in pixels
_GREATEST_BLUR = 16.0  # as a variance
_MATERIAL = 0.3  # of the contrast: a tone further than this from the background's is the part's


class View(NamedTuple):
    """One part in the frame and tones of a reference. Planes are brightness, then any two of colour."""

    planes: np.ndarray
    extra_blur: float  # the variance that the reference's planes need to be as blurred
    seen: np.ndarray | None  # which pixels were inside the image, unless all were
    roughness: float
    swell: float
    blur: float


class Reference:
    """One example, prepared for comparison.

    Attributes
    ----------
    planes : (1 or 3, height, width) float32
        Smoothed, and scaled so that the strong edges rise by 1.
    transform : (2, 3) float
        From the points of the planes to those of the example's image.
    inspected, material : (height, width) bool
        The pixels within the example's box and mask, and those that are unlike its background.
    points, normals : (N, 2) float
        Its edges, and their directions towards the bright side.
    """

    def __init__(self, patch: Patch, box: np.ndarray) -> None:
        self.transform, self.shape = patch.transform, patch.pixels.shape[:2]
        self.inspected = _inspected(patch, box)
        planes = _opponent_planes(patch.pixels)
        edges, grey = detect_edges(planes[0]), planes[0]
        planes = smooth(planes, SMOOTHING**2)
        points, normals = (np.array(each, float, order="C") for each in (edges.points, edges.gradients))
        # The edges of a tight box lie on its border.
        within = profiles(self.inspected.view(np.uint8), points, normals, 3).any(axis=1)
        points, normals = points[within], normals[within]
        rises = steepest_rises(profiles(planes[0], points, normals, 8))[2]
        contrast = quantile(rises, 0.9) or float(np.ptp(planes[0])) or 1.0
        strong = rises > 0.2 * contrast
        self.points, self.normals, self.planes = (
            points[strong],
            normals[strong],
            planes / np.float32(contrast),
        )
        self.deformer = Deformer(grey, self.points, self.normals)
        self.lighting = Lighting(self.planes[0], self.inspected)
        outside = ~self.inspected
        outside[[0, -1]] = outside[:, [0, -1]] = True
        self.background = quantile(self.planes[0][outside], 0.5)
        self.material = self.inspected & (abs(self.planes[0] - self.background) > _MATERIAL)

    def view(self, image: PreparedImage, pose: np.ndarray) -> View:
        """Register the part to which `pose` leads from the example's image."""
        to_image = compose(pose, self.transform)
        seen = self.seen(image, to_image)
        shifts, roughness, swell, polarity, blur, extra_blur = self.deformer.fit(image.grey, to_image, seen)
        extra_blur = min(max(extra_blur, -_GREATEST_BLUR), _GREATEST_BLUR)

        pixels = image.pixels if len(self.planes) > 1 else image.grey
        planes = _opponent_planes(warp_pixels(pixels, to_image, self.shape, shifts))
        planes = smooth(planes, SMOOTHING**2 + max(-extra_blur, 0))
        if polarity < 0:
            planes *= -1
        offsets, gains = self.lighting.fit(planes[0], self.planes[0], seen)
        planes[0] -= offsets
        planes /= gains
        return View(planes, max(extra_blur, 0), seen, roughness, swell, blur + max(-extra_blur, 0))

    def covers(self, points: np.ndarray) -> np.ndarray:
        """Return which (N, 2) points of the example's image are on the part, or just beside it."""
        x, y = np.rint(transform_points(invert(self.transform), points)).astype(int).T
        inside = (x >= 0) & (y >= 0) & (x < self.shape[1]) & (y < self.shape[0])
        return inside & self._footprint[y * inside, x * inside]

    @cached_property
    def _footprint(self) -> np.ndarray:
        return ndimage.binary_dilation(self.material, iterations=_MASK_MARGIN + 1)

    def seen(self, image: PreparedImage, to_image: np.ndarray) -> np.ndarray | None:
        """Return which pixels lie well inside the image, or None if all are inside."""
        corners = transform_points(
            to_image, box_corners(np.array([0, 0, self.shape[1] - 1, self.shape[0] - 1]))
        )
        if (corners > -1).all() and (corners < (image.width, image.height)).all():
            return None
        y, x = np.ogrid[: self.shape[0], : self.shape[1]]
        u, v = (a * x + (b * y + c) for a, b, c in to_image)
        return (u >= 1) & (v >= 1) & (u <= image.width - 2) & (v <= image.height - 2)


def smooth(planes: np.ndarray, variance: float) -> np.ndarray:
    """Blur each plane by a Gaussian."""
    if variance < 0.05:
        return planes
    blurred = [gaussian(plane, math.sqrt(variance), 3) for plane in planes]
    return np.array(blurred) if len(blurred) > 1 else blurred[0][None]


def _opponent_planes(pixels: np.ndarray) -> np.ndarray:
    """Return brightness and, for colour, how far red and blue are from it."""
    grey = PreparedImage(pixels).grey
    if pixels.ndim == 2:
        return grey[None]
    return np.array([grey, *(gaussian(pixels[..., i] - grey, _COLOUR_SMOOTHING, 3) for i in (0, 2))])


def _inspected(patch: Patch, box: np.ndarray) -> np.ndarray:
    (left, top), (right, bottom) = transform_points(invert(patch.transform), to_points(box.reshape(2, 2)))
    y, x = np.ogrid[: patch.pixels.shape[0], : patch.pixels.shape[1]]
    inside = (x >= left) & (x <= right) & (y >= top) & (y <= bottom)
    if patch.weights is not None and (masked := inside & (patch.weights > 0.5)).any():
        inside = ndimage.distance_transform_edt(~masked) <= _MASK_MARGIN
    # What lies beyond the example's picture is unknown, and blur and distortion bring a little of it in.
    rim = min(round(max(_LEAST_RIM, _RIM * max(inside.shape))), min(inside.shape) // 4)
    within = inside & (np.minimum(x, x[:, ::-1]) >= rim) & (np.minimum(y, y[::-1]) >= rim)
    return within if within.any() else np.ones_like(inside)
