"""The default signature: joint shape spectra at four scales, whitened."""

import math
import os
from functools import cache
from pathlib import Path

import numpy as np

from shapeext._kernels import Plane
from shapeext.core.scale_space import ScaleSpace
from shapeext.io.files import PathLike
from shapeext.io.images import ImageLike, as_grey, as_mask, image_size
from shapeext.retrieval.describing._joint_spectra import PATCH_RADIUS, patch_spectra
from shapeext.retrieval.describing.content import content_ellipse, is_blank
from shapeext.retrieval.describing.straighten import straightened

# Indexes record this. Any change to the values, the whitening included, needs a new version.
VERSION = 1
LENGTH = 128
WHITENING_FILE = Path(__file__).with_name("whitening.npz")
_LARGE_FILE = 1_000_000  # pixels, from which a JPEG is worth decoding at reduced size
_DECODED_SIDE = 128  # content that fills a picture is about 120 pixels wide in the patch


def signature(image: ImageLike, *, mask: ImageLike | None = None) -> np.ndarray:
    """Describe an image for search, whatever its size, rotation, mirroring, brightness and contrast.

    Parameters
    ----------
    image
        An array, a path or a PIL image. A large JPEG file is decoded at a fraction of its size.
    mask
        Describe only where this is nonzero; the other pixels have no effect.

    Returns
    -------
    (128,) float32
        Of length 1, to be compared by Euclidean distance. All zero for a blank image.
    """
    spectra = joint_spectra(image, mask)
    if spectra is None:
        return np.zeros(LENGTH, np.float32)
    mean, projection = _whitening()
    whitened = np.einsum("ij,j", projection, spectra - mean)  # BLAS would wake its threads
    return whitened / np.linalg.norm(whitened)


def joint_spectra(image: ImageLike, mask: ImageLike | None = None) -> np.ndarray | None:
    """Return the histograms before whitening, or None for a blank image."""
    if mask is None and isinstance(image, str | os.PathLike) and math.prod(image_size(image)) >= _LARGE_FILE:
        return _describe(as_grey(image, at_least=_DECODED_SIDE), None, image)
    grey = as_grey(image)
    if mask is None:
        return _describe(grey, None)
    allowed = as_mask(mask, grey.shape)
    if not allowed.any():
        return None
    from scipy import ndimage  # slow to import

    box = ndimage.find_objects(allowed.view(np.uint8))[0]
    grey, allowed = grey[box], allowed[box]
    # Outside the mask the nearest pixel repeats, as it does outside an image.
    nearest = ndimage.distance_transform_edt(~allowed, return_distances=False, return_indices=True)
    return _describe(grey[tuple(nearest)], None if allowed.all() else ScaleSpace(allowed.astype(np.uint8)))


def _describe(grey: np.ndarray, mask: ScaleSpace | None, source: PathLike | None = None) -> np.ndarray | None:
    picture = straightened(grey) if mask is None else grey
    space = ScaleSpace(picture)
    if is_blank(picture, space):
        return None
    content = content_ellipse(space, mask)
    step = content.radius / PATCH_RADIUS
    # A small object on a plain ground needs more of a reduced JPEG's pixels.
    if step < 0.8 and source is not None and min(image_size(source)) > min(grey.shape):
        return _describe(as_grey(source, at_least=math.ceil(min(grey.shape) / step)), None)
    grid = space.grid(max(step, 1)).widened(1)
    # Pixels, the octave that the grid is sampled from, and the patch's spline all blur. Making up for
    # them keeps the finest scale the same at any size.
    octave = 2 ** max(0, math.ceil(math.log2(grid.step)) - 1)
    variance = (octave**2 + grid.step**2) / 3
    return patch_spectra(
        Plane(space.sample(grid)),
        None if mask is None else Plane(mask.sample(grid)),
        grid.from_image(content.centre),
        content.shape * (step / grid.step),
        (space.width / grid.step / 2, space.height / grid.step / 2),
        variance / step**2,
    )


@cache
def _whitening() -> tuple[np.ndarray, np.ndarray]:
    with np.load(WHITENING_FILE) as arrays:
        return arrays["mean"], arrays["projection"].astype(np.float32)
