"""Curvature of a rectangle of the intensity surface."""

import numpy as np

from libc.stdint cimport int64_t, uint8_t

from shapeext._kernels cimport SX_SPECTRUM_BINS, Plane, check_memory, kernels, sx_surface

BINS = SX_SPECTRUM_BINS


def fill_maps(Plane plane, const float[::1] taps, float flat, tuple tile, float[:, :, ::1] maps):
    """Write k1, k2 and the shape index of the tile (x, y, width, height) into the three `maps`."""
    cdef sx_surface surface = sx_surface(&taps[0], taps.shape[0] - 1, flat)
    cdef int x, y, width, height
    x, y, width, height = tile
    with nogil:
        check_memory(
            kernels().curvature(&plane.image, &surface, x, y, width, height, NULL, &maps[0, 0, 0], NULL)
        )


def count_shapes(Plane plane, const float[::1] taps, float flat, tuple tile, const uint8_t[:, ::1] mask):
    """Return the histogram of the shape index over the tile's curved pixels, within `mask` if given."""
    cdef sx_surface surface = sx_surface(&taps[0], taps.shape[0] - 1, flat)
    cdef int64_t[::1] counts = np.zeros(SX_SPECTRUM_BINS, np.int64)
    cdef const uint8_t* allowed = NULL
    if mask is not None:
        allowed = &mask[0, 0]
    cdef int x, y, width, height
    x, y, width, height = tile
    with nogil:
        check_memory(
            kernels().curvature(&plane.image, &surface, x, y, width, height, allowed, NULL, &counts[0])
        )
    return counts.base
