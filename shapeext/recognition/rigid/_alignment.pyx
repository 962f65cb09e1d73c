"""Robust point-to-line least squares of a contour on an edge map, and the support that it finds there."""

import numpy as np

from libc.math cimport cos, log2, sin
from libc.string cimport memcpy

from shapeext.recognition.rigid._vector cimport (
    SX_CONTOUR_POINTS, SX_UNKNOWNS, sx_matches, sx_placement, rigid_kernels
)
from shapeext._solver cimport solve
from shapeext.recognition.rigid._edge_map cimport EdgeMap

cdef enum:
    X, Y, ANGLE, RADIUS, SWELL, STRETCH, SHEAR, FLIP  # the columns that poses.py describes
    UNKNOWNS = 7

POINTS = SX_CONTOUR_POINTS

# Per point. Damping holds what the contour leaves free, such as a disc's angle. The pull to no swell
# settles what swell and radius could both explain.
cdef float DAMPING = 0.0005, SWELL_PULL = 0.01
cdef float[SX_CONTOUR_POINTS] ASIDE = [(4 + k % 7) * (1 if k % 3 == k % 2 else -1) for k in range(POINTS)]


cdef class Aligner:
    """One contour, as (levels, 4, POINTS) rows of x, y and the normal, on one edge map.

    `finest` is the contour's radius in the pixels of its first level; each further level is half an
    octave coarser. With `polarity`, an edge must have its bright side where the contour has.
    """

    cdef EdgeMap edges
    cdef const float[:, :, ::1] contour
    cdef double finest, x, y, step
    cdef bint polarity

    def __cinit__(self, EdgeMap edges not None, const float[:, :, ::1] contour, double finest, bint polarity):
        if contour.shape[0] == 0 or contour.shape[1] != 4 or contour.shape[2] != SX_CONTOUR_POINTS:
            raise ValueError("a contour needs a level of positions and normals")
        self.edges, self.contour, self.finest, self.polarity = edges, contour, finest, polarity
        self.x, self.y, self.step = edges.grid[:3]

    def fit(self, double[:, ::1] poses, const double[:, ::1] bounds, int count, tolerances):
        """Improve `poses` in place with the first `count` points, by one step for each tolerance.

        `bounds` is the least and the greatest pose. Edges are seen up to 4 pixels away, whatever the
        tolerance. Returns the support that the last step saw.
        """
        check(poses, count)
        if bounds.shape[0] != 2 or bounds.shape[1] != poses.shape[1]:
            raise ValueError("bounds must be two poses")
        cdef const float[::1] widths = np.array(tolerances, np.float32)
        cdef double[::1] supports = np.zeros(poses.shape[0])
        cdef Py_ssize_t i, k
        with nogil:
            for i in range(poses.shape[0]):
                for k in range(widths.shape[0]):
                    supports[i] = self.improve(&poses[i, 0], count, widths[k], &bounds[0, 0], &bounds[1, 0])
        return supports.base

    def support(self, const double[:, ::1] poses, int count, float tolerance, bint displaced=False):
        """Return how well an edge supports each of the first `count` points, as (N, count) from 0 to 1.

        `displaced` moves each point off the contour first, which measures what chance alone gives.
        """
        check(poses, count)
        cdef float[:, ::1] supports = np.empty((poses.shape[0], count), np.float32)
        cdef sx_matches matches
        cdef Py_ssize_t i
        with nogil:
            for i in range(poses.shape[0]):
                self.match(&poses[i, 0], count, tolerance, &ASIDE[0] if displaced else NULL, &matches)
                memcpy(&supports[i, 0], matches.support, count * sizeof(float))
        return supports.base

    cdef void match(self, const double* pose, int count, float tolerance, const float* aside,
                    sx_matches* matches) noexcept nogil:
        cdef double radius = pose[RADIUS] / self.step, flip = pose[FLIP], shear = pose[SHEAR]
        cdef double c = radius * cos(pose[ANGLE]), s = radius * sin(pose[ANGLE])
        cdef double wide = 1 + pose[STRETCH], tall = 1 - pose[STRETCH]
        cdef sx_placement placement = sx_placement(
            (pose[X] - self.x) / self.step, (pose[Y] - self.y) / self.step,
            flip * (c * wide - s * shear), c * shear - s * tall,
            flip * (s * wide + c * shear), s * shear + c * tall, pose[SWELL] * radius, flip, self.polarity,
        )
        # The level that is blurred as the scene's is, so that both move their edges alike.
        cdef double level = 2 * log2(self.finest / radius) + 0.5
        cdef int nearest = <int>min(level, self.contour.shape[0] - 1) if level > 0 else 0
        rigid_kernels().match(&self.edges.map, &placement, &self.contour[nearest, 0, 0], count, tolerance, aside,
                        matches)

    cdef double improve(self, double* pose, int count, float tolerance, const double* least,
                        const double* greatest) noexcept nogil:
        """One Gauss-Newton step. Returns the share of the points that were supported before it."""
        cdef sx_matches matches
        cdef float[UNKNOWNS][UNKNOWNS + 1] sums
        cdef int j, unknowns = SX_UNKNOWNS if least[STRETCH] < greatest[STRETCH] else STRETCH
        cdef double radius = pose[RADIUS] / self.step, c, s
        self.match(pose, count, tolerance, NULL, &matches)
        cdef double support = rigid_kernels().normal_equations(&matches, count, radius, unknowns, sums)

        sums[SWELL][SWELL] += SWELL_PULL * count
        sums[SWELL][UNKNOWNS] -= SWELL_PULL * count * pose[SWELL] * radius
        for j in range(unknowns):
            sums[j][j] += DAMPING * count
        for j in range(STRETCH):
            if pose[j] <= least[j] if sums[j][UNKNOWNS] < 0 else pose[j] >= greatest[j]:
                sums[j][j] = 1e12  # held at its bound
        solve(sums[0], UNKNOWNS + 1, unknowns)
        if unknowns > STRETCH:  # from the image's axes to the contour's
            c, s = cos(2 * pose[ANGLE]), sin(2 * pose[ANGLE])
            sums[STRETCH][UNKNOWNS], sums[SHEAR][UNKNOWNS] = (
                c * sums[STRETCH][UNKNOWNS] + s * sums[SHEAR][UNKNOWNS],
                c * sums[SHEAR][UNKNOWNS] - s * sums[STRETCH][UNKNOWNS],
            )
        for j in range(unknowns):
            pose[j] += sums[j][UNKNOWNS] * (self.step if j == X or j == Y or j == RADIUS else 1 / radius)
            pose[j] = min(max(pose[j], least[j]), greatest[j])
        return support / count


cdef int check(const double[:, ::1] poses, int count) except -1:
    if poses.shape[1] != FLIP + 1 or count % 16 or not 0 < count <= SX_CONTOUR_POINTS:
        raise ValueError("poses need 8 columns, and points come in sixteens")
    return 0
