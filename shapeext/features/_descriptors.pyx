"""Annulus histograms of contour points."""

import numpy as np

from libc.math cimport log

from shapeext._kernels cimport Memory, allocate, kernels, sx_annulus, sx_ellipse
from shapeext.features._affine cimport elongation, seen_from

cdef double TURN = 2 * np.pi


cdef class Surroundings:
    """The contour points within `reach` radii of (N, 4) circles, or of (N, 6) ellipses made round."""

    def __cinit__(self, Contours contours not None, const double[:, ::1] circles, double reach):
        self.contours, self.circles, self.reach = contours, circles, reach
        cdef double widest = 0
        cdef Py_ssize_t i
        for i in range(circles.shape[0]):
            widest = max(widest, self.distance(i))
        self.near = Neighbourhood(widest)

    cdef double distance(self, Py_ssize_t row) noexcept nogil:
        cdef const double* circle = &self.circles[row, 0]
        return self.reach * circle[2] * (elongation(circle) if self.circles.shape[1] == 6 else 1)

    cdef int gather(self, Py_ssize_t row) noexcept nogil:
        """Fill `near` for one circle, and return the number of points."""
        cdef const double* circle = &self.circles[row, 0]
        cdef int count = kernels().neighbours(&self.contours.points, circle[0], circle[1], self.distance(row),
                                              &self.near.points)
        cdef sx_ellipse frame
        if self.circles.shape[1] == 6:
            frame = seen_from(circle, circle)
            kernels().rectify(&self.near.points, count, &frame)
        return count


def annulus_histograms(Contours contours, const double[:, ::1] circles, int rings, int sectors,
                       int orientations, double inner, double outer, bint oriented):
    """Return (N, rings x sectors x orientations) shares of the points around circles or ellipses.

    Rings are evenly spaced in log radius from `inner` to `outer` radii, and orientations over half a
    turn. A point is shared linearly between the nearest bins on each axis, and fades out past the
    first and last ring.
    """
    cdef float[:, ::1] out = np.empty((circles.shape[0], rings * sectors * orientations), np.float32)
    cdef Memory scratch = allocate(16 * (rings + 1) * sectors * orientations)
    cdef double ring_width = log(outer / inner) / rings
    cdef sx_annulus shape = sx_annulus(rings, sectors, orientations, 0, 1 / ring_width, 0)
    cdef Surroundings around = Surroundings(contours, circles, outer * (outer / inner) ** (0.5 / rings))
    cdef Py_ssize_t i
    with nogil:
        for i in range(circles.shape[0]):
            shape.log_origin = log(inner * circles[i, 2]) - ring_width / 2
            shape.turn = circles[i, 3] / TURN if oriented else 0
            kernels().annulus(&around.near.points, around.gather(i), &shape, scratch.start, &out[i, 0])
    return out.base
