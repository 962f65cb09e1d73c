"""shapeext's kernels, called from Cython."""

import numpy as np

from libc.stdint cimport int64_t

from shapeext.api cimport (SHAPEEXT_DESCRIPTOR_SIZE, shapeext_chi_square, shapeext_circle,
                           shapeext_close_level, shapeext_histograms, shapeext_import, shapeext_level,
                           shapeext_nearest, shapeext_open_level, shapeext_saliency)

shapeext_import()


cdef class Level:
    """One image at one scale."""
    cdef const shapeext_level* level

    def __cinit__(self, image, double scale=1, settings=None):
        self.level = shapeext_open_level(image, scale, settings)

    def __dealloc__(self):
        shapeext_close_level(self.level)

    def edges(self):
        """Return a dictionary of x, y, angle and strength for each edge point."""
        return [self.level.edges[i] for i in range(self.level.edge_count)]

    def saliency_along(self, int row):
        """Return energy times entropy on one row of the level."""
        cdef double[::1] values = np.empty(self.level.width)
        cdef double energy, entropy
        cdef int column
        with nogil:
            for column in range(self.level.width):
                shapeext_saliency(self.level, column, row, &energy, &entropy)
                values[column] = energy * entropy
        return values.base

    def describe(self, double x, double y, double radius, double angle=0):
        """Return the descriptor of any circle, salient or not."""
        cdef shapeext_circle circle = shapeext_circle(x, y, radius, angle)
        cdef float[::1] descriptor = np.empty(SHAPEEXT_DESCRIPTOR_SIZE, np.float32)
        with nogil:
            shapeext_histograms(self.level, &circle, 1, &descriptor[0])
        return descriptor.base


def distance(const float[::1] a, const float[::1] b):
    """Return the chi-square distance between two histograms."""
    if a.shape[0] != b.shape[0]:
        raise ValueError("a and b differ in length")
    return shapeext_chi_square(&a[0], &b[0], a.shape[0])


def nearest(const float[::1] query, const float[:, ::1] gallery):
    """Return the gallery's nearest row, and its distance."""
    if query.shape[0] != gallery.shape[1]:
        raise ValueError("query and gallery differ in their number of bins")
    cdef int64_t row
    cdef double apart
    shapeext_nearest(&query[0], 1, &gallery[0, 0], gallery.shape[0], query.shape[0], &row, &apart)
    return row, apart
