"""Annulus histograms of contour points."""

import numpy as np

from libc.math cimport M_PI, log

from shapeext._kernels cimport kernels, sx_ellipse
from shapeext.features._affine cimport elongation, seen_from
from shapeext.features._edges cimport Contours
from shapeext.features._sums cimport sums


cdef int gather_around(Neighbourhood near, const sx_contours* contours, const double* circle, bint is_ellipse,
                       double reach) except -1 nogil:
    """Gather and count the points within `reach` radii of a circle, or of an ellipse made round."""
    cdef double distance = reach * circle[2] * (elongation(circle) if is_ellipse else 1)
    cdef int count = near.gather(contours, circle[0], circle[1], distance)
    cdef sx_ellipse frame
    if is_ellipse:
        frame = seen_from(circle, circle)
        kernels().rectify(&near.points, count, &frame)
    return count


cdef class AnnulusHistograms:
    """Shares of the points around circles or ellipses, in rings x sectors x orientations.

    Rings are evenly spaced in log radius from `inner` to `outer` radii, and orientations over half a
    turn. A point is shared linearly between the nearest bins on each axis, and fades out past the
    first and last ring.
    """

    def __cinit__(self, int rings, int sectors, int orientations, double inner, double outer, bint oriented):
        self.size, self.inner, self.oriented = rings * sectors * orientations, inner, oriented
        self.ring_width, self.reach = log(outer / inner) / rings, outer * (outer / inner) ** (0.5 / rings)
        self.shape = sx_annulus(rings, sectors, orientations, 0, 1 / self.ring_width, 0)

    def __call__(self, Contours contours not None, const double[:, ::1] circles):
        """Return (N, size) histograms around (N, 4) circles or (N, 6) ellipses."""
        cdef float[:, ::1] out = np.empty((circles.shape[0], self.size), np.float32)
        cdef Neighbourhood near = Neighbourhood()
        cdef Memory scratch = Memory.__new__(Memory)
        cdef bint is_ellipse = circles.shape[1] == 6
        cdef Py_ssize_t i
        with nogil:
            for i in range(circles.shape[0]):
                self.describe(near, &contours.points, &circles[i, 0], is_ellipse, scratch, &out[i, 0])
        return out.base

    cdef int describe(self, Neighbourhood near, const sx_contours* contours, const double* circle,
                      bint is_ellipse, Memory scratch, float* bins) except -1 nogil:
        cdef sx_annulus shape = self.shape
        shape.log_origin = log(self.inner * circle[2]) - self.ring_width / 2
        shape.turn = circle[3] / (2 * M_PI) if self.oriented else 0
        cdef int count = gather_around(near, contours, circle, is_ellipse, self.reach)
        cdef void* slots = scratch.reserve(16 * (self.size + shape.sectors * shape.orientations), False)
        sums().annulus(&near.points, count, &shape, slots, bins)
        return 0
