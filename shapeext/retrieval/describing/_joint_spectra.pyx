"""The histograms from which a signature is made."""

import numpy as np

from shapeext._kernels cimport (
    SX_JOINT_BINS, SX_PATCH_RADIUS, Plane, check_memory, kernels, sx_frame, sx_image
)

PATCH_RADIUS = SX_PATCH_RADIUS


def patch_spectra(Plane plane not None, Plane mask, centre, axes, half_size, float variance):
    """Describe the patch around `centre` whose pixel steps are the columns of the symmetric `axes`.

    The planes hold floats, and the image in them reaches `half_size` from their middle. `variance`
    is the blur that the patch will have, in its own pixels.
    """
    for each in (plane, mask or plane):
        if each.pixels.dtype != np.float32 or min(each.pixels.shape) < 3:
            raise ValueError("the planes must hold floats, with a margin of one pixel")
        if len(each.pixels) * each.pixels.strides[0] >= 2**31:
            raise ValueError("the image is too large for so small a content")
    (xx, xy), (_, yy) = axes.tolist()
    x, y = centre.tolist()
    if not (abs(x) + abs(y) < 1e9 and abs(xx) + abs(xy) + abs(yy) < 1e6):
        raise ValueError("the patch must be finite")
    cdef sx_frame frame = sx_frame(
        x, y, xx, xy, yy, half_size[0], half_size[1], 0.5 / (xx * yy - xy * xy) ** 0.5, max(variance, 0)
    )
    cdef const sx_image* allowed = NULL if mask is None else &mask.image
    cdef float[::1] spectra = np.empty(SX_JOINT_BINS, np.float32)
    with nogil:
        check_memory(kernels().joint_spectra(&plane.image, allowed, &frame, &spectra[0]))
    return spectra.base
