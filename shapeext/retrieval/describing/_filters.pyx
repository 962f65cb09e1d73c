"""Blurring thumbnails, on which SciPy's general routines are several times as slow."""

import numpy as np

from shapeext._kernels cimport Plane, check_memory, kernels


def blurred(pixels, const float[::1] taps):
    """Convolve both axes with the centre and one side of a kernel. Outside the image its border repeats."""
    cdef Plane plane = Plane(pixels)
    cdef float[::1] out = np.empty(pixels.size + 32, np.float32)
    with nogil:
        check_memory(kernels().convolve(&plane.image, &taps[0], taps.shape[0] - 1, &out[0]))
    return out.base[:pixels.size].reshape(pixels.shape)
