"""Annulus histograms of contour points."""

import numpy as np

from libc.math cimport log

from shapeext._kernels cimport kernels, sx_annulus
from shapeext.features._affine cimport elongation, rectify
from shapeext.features._edges cimport Contours, Neighbourhood

cdef double TURN = 2 * np.pi


def annulus_histograms(Contours contours, const double[:, ::1] circles, int rings, int sectors,
                       int orientations, double inner, double outer, bint oriented):
    """Return (N, rings, sectors, orientations) counts around (N, 4) rows of x, y, radius and angle, or
    around (N, 6) ellipses as if they were circles.

    Rings are evenly spaced in log radius from `inner` to `outer` radii, and orientations over half a
    turn. A point is shared linearly between the nearest bins on each axis, and fades out past the
    first and last ring.
    """
    histograms = np.empty((circles.shape[0], rings, sectors, orientations), np.float32)
    if circles.shape[0] == 0:
        return histograms
    cdef float[:, :, :, ::1] out = histograms
    cdef float[::1] scratch = np.empty(4 * (rings + 1) * sectors * orientations + 16, np.float32)
    cdef double ring_width = log(outer / inner) / rings
    cdef sx_annulus shape = sx_annulus(rings, sectors, orientations, 0, 1 / ring_width, 0)
    cdef double reach = outer * (outer / inner) ** (0.5 / rings)
    cdef bint affine = circles.shape[1] == 6
    cdef double[::1] reaches = reach * np.asarray(circles[:, 2])
    cdef Py_ssize_t i
    for i in range(circles.shape[0] if affine else 0):
        reaches[i] *= elongation(&circles[i, 0])
    cdef Neighbourhood near = Neighbourhood(np.max(reaches))
    cdef int count
    with nogil:
        for i in range(circles.shape[0]):
            count = kernels().neighbours(&contours.points, circles[i, 0], circles[i, 1], reaches[i],
                                         &near.points)
            if affine:
                rectify(&near.points, count, &circles[i, 0])
            shape.log_origin = log(inner * circles[i, 2]) - ring_width / 2
            shape.turn = circles[i, 3] / TURN if oriented else 0
            kernels().annulus(&near.points, count, &shape, &scratch[0], &out[i, 0, 0, 0])
    return histograms
