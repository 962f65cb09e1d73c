"""Iterative closest points: robust point-to-line least squares of contours on an edge map (Chen and Medioni),
and the support that they find there."""

import numpy as np

from libc.math cimport cos, log2, sin
from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memcpy

from shapeext._solver cimport solve
from shapeext.recognition.rigid._edge_map cimport EdgeMap
from shapeext.recognition.rigid._vector cimport (
    ANGLE, FLIP, POSE_COLUMNS, RADIUS, SHEAR, STRETCH, SWELL, SX_CONTOUR_POINTS, SX_UNKNOWNS, X, Y,
    check_numbers, rigid_kernels, sx_matches, sx_placement
)

cdef enum:
    UNKNOWNS = 7
    SCORED = 256
    PROBES = 64

POINTS, SCORED_POINTS, OVERRUN_PROBES = SX_CONTOUR_POINTS, SCORED, PROBES

# Per point. Damping holds what the contour leaves free, such as a disc's angle. The pulls to no swell and no
# stretch settle what the radius could explain as well.
cdef float DAMPING = 0.0005, SWELL_PULL = 0.01, STRETCH_PULL = 0.001
# How far each point is moved off the contour, to measure what chance alone gives.
cdef float[SX_CONTOUR_POINTS] ASIDE = [(4 + k % 7) * (1 if k % 3 == k % 2 else -1) for k in range(POINTS)]
cdef float[SX_CONTOUR_POINTS] ONES = [1 for _ in range(POINTS)]


cdef class Aligner:
    """A bank's contours on one edge map. With `polarity`, an edge must have its bright side where theirs has.

    Each call takes N numbers of contours, and their N poses.
    """

    cdef EdgeMap edges
    cdef const float[:, :, :, ::1] rows
    cdef const double[::1] finest
    cdef object bank
    cdef double x, y, step
    cdef bint polarity

    def __cinit__(self, EdgeMap edges not None, bank, bint polarity):
        self.edges, self.bank, self.polarity = edges, bank, polarity
        self.rows, self.finest = bank.rows, bank.finest
        self.x, self.y, self.step = edges.grid[:3]

    def fit(self, const int64_t[::1] numbers, double[:, ::1] poses, const double[:, :, ::1] bounds, int count,
            tolerances):
        """Improve `poses` in place with the first `count` points, by one step for each tolerance.

        `bounds` is each contour's least and greatest pose. Edges are seen up to 4 pixels away, whatever the
        tolerance. Returns the support that the last step saw.
        """
        self.check(numbers, poses, count)
        if bounds.shape[0] != self.rows.shape[0] or bounds.shape[1] != 2 or bounds.shape[2] != POSE_COLUMNS:
            raise ValueError("bounds must be two poses for each contour")
        cdef const float[::1] widths = np.array(tolerances, np.float32)
        cdef double[::1] supports = np.zeros(poses.shape[0])
        cdef Py_ssize_t i, k
        with nogil:
            for i in range(poses.shape[0]):
                for k in range(widths.shape[0]):
                    supports[i] = self.improve(numbers[i], &poses[i, 0], count, widths[k],
                                               &bounds[numbers[i], 0, 0], &bounds[numbers[i], 1, 0])
        return supports.base

    def support(self, const int64_t[::1] numbers, const double[:, ::1] poses, int count, float tolerance):
        """Return the mean support of the first `count` points, from 0 to 1."""
        self.check(numbers, poses, count)
        cdef double[::1] supports = np.empty(poses.shape[0])
        cdef sx_matches matches
        cdef Py_ssize_t i
        with nogil:
            for i in range(poses.shape[0]):
                self.match(self.points(numbers[i], &poses[i, 0]), &poses[i, 0], count, tolerance, NULL,
                           &matches)
                supports[i] = rigid_kernels().dot(matches.support, ONES, count) / count
        return supports.base

    def measure(self, const int64_t[::1] numbers, const double[:, ::1] poses, float tolerance):
        """Return measures of the scored points that lie within the frame, and which points are supported.

        The columns are coverage, chance, precision, polarity, overruns, the number of straight pieces, the
        constraint, and the share of the points in the frame.
        """
        self.check(numbers, poses, SCORED)
        cdef const float[:, :, ::1] weights = self.bank.weights, probes = self.bank.overrun_rows
        cdef const float[:, ::1] probe_weights = self.bank.overrun_weights
        cdef const float[:, :, :, ::1] information = self.bank.information
        cdef float[:, ::1] out = np.empty((poses.shape[0], 8), np.float32)
        cdef float[4][4] matrix
        cdef uint8_t[:, ::1] supported = np.empty((poses.shape[0], SCORED), np.uint8)
        cdef float[SCORED] seen, exact
        cdef sx_matches matches
        cdef float pieces, total, x, y, depth
        cdef float width = self.edges.map.width - 1, height = self.edges.map.height - 1
        cdef int level, j, k, entry, framed
        cdef Py_ssize_t i, number
        with nogil:
            for i in range(poses.shape[0]):
                number, level, framed = numbers[i], self.level(numbers[i], &poses[i, 0]), 0
                self.match(&self.rows[number, level, 0, 0], &poses[i, 0], SCORED, tolerance, NULL, &matches)
                x, y = (poses[i, X] - self.x) / self.step, (poses[i, Y] - self.y) / self.step
                for k in range(SCORED):
                    depth = min(min(x + matches.x[k], width - x - matches.x[k]),
                                min(y + matches.y[k], height - y - matches.y[k]))
                    framed += depth > -2
                    supported[i, k] = matches.support[k] > 0
                    # An edge on the very border cannot be seen, so its absence says nothing.
                    seen[k] = weights[number, level, k] if depth > 1 or supported[i, k] else 0
                    exact[k] = max(1 - 6 * matches.gap[k] * matches.gap[k], 0)
                pieces = rigid_kernels().dot(seen, ONES, SCORED) + 1e-6
                total = rigid_kernels().dot(matches.support, ONES, SCORED) + 1e-6
                out[i, 0] = rigid_kernels().dot(matches.support, seen, SCORED) / pieces
                out[i, 2] = rigid_kernels().dot(matches.support, exact, SCORED) / total
                out[i, 3] = rigid_kernels().dot(matches.support, matches.polarity, SCORED) / total
                out[i, 5], out[i, 7] = pieces, framed / <float>SCORED
                entry = 0
                for j in range(4):
                    for k in range(j + 1):
                        matrix[j][k] = rigid_kernels().dot(
                            matches.support, &information[number, level, entry, 0], SCORED
                        )
                        entry += 1
                out[i, 6] = least_eigenvalue(matrix)
                self.match(&self.rows[number, level, 0, 0], &poses[i, 0], SCORED, tolerance, ASIDE, &matches)
                out[i, 1] = rigid_kernels().dot(matches.support, seen, SCORED) / pieces
                self.match(&probes[number, 0, 0], &poses[i, 0], PROBES, tolerance, NULL, &matches)
                out[i, 4] = rigid_kernels().dot(matches.support, &probe_weights[number, 0], PROBES)
        return out.base, supported.base.view(bool)

    cdef inline int level(self, Py_ssize_t number, const double* pose) noexcept nogil:
        """The contour's level that is blurred as the scene's is, so that both move their edges alike."""
        cdef double level = 2 * log2(self.finest[number] * self.step / pose[RADIUS]) + 0.5
        return <int>min(level, self.rows.shape[1] - 1) if level > 0 else 0

    cdef inline const float* points(self, Py_ssize_t number, const double* pose) noexcept nogil:
        return &self.rows[number, self.level(number, pose), 0, 0]

    cdef void match(self, const float* points, const double* pose, int count, float tolerance,
                    const float* aside, sx_matches* matches) noexcept nogil:
        cdef double radius = pose[RADIUS] / self.step, flip = pose[FLIP], shear = pose[SHEAR]
        cdef double c = radius * cos(pose[ANGLE]), s = radius * sin(pose[ANGLE])
        cdef double wide = 1 + pose[STRETCH], tall = 1 - pose[STRETCH]
        cdef sx_placement placement = sx_placement(
            (pose[X] - self.x) / self.step, (pose[Y] - self.y) / self.step,
            flip * (c * wide - s * shear), c * shear - s * tall,
            flip * (s * wide + c * shear), s * shear + c * tall, pose[SWELL] * radius, flip, self.polarity,
        )
        rigid_kernels().match(&self.edges.map, &placement, points, count, tolerance, aside, matches)

    cdef double improve(self, Py_ssize_t number, double* pose, int count, float tolerance,
                        const double* least, const double* greatest) noexcept nogil:
        """One Gauss-Newton step. Returns the share of the points that were supported before it."""
        cdef sx_matches matches
        cdef float[UNKNOWNS][UNKNOWNS + 1] sums
        cdef float[2] axes = [1, 0]
        cdef int j, unknowns = SX_UNKNOWNS
        cdef double radius = pose[RADIUS] / self.step
        while unknowns > SWELL and least[unknowns - 1] == greatest[unknowns - 1]:
            unknowns -= 1
        if unknowns > STRETCH:
            axes[0], axes[1] = cos(2 * pose[ANGLE]), sin(2 * pose[ANGLE])
        self.match(self.points(number, pose), pose, count, tolerance, NULL, &matches)
        cdef double support = rigid_kernels().normal_equations(&matches, count, radius, axes, unknowns, sums)

        cdef float pull
        for j in range(unknowns):
            pull = count * (SWELL_PULL if j == SWELL else STRETCH_PULL * tolerance if j == STRETCH else 0)
            sums[j][j] += DAMPING * count + pull
            sums[j][UNKNOWNS] -= pull * pose[j] * radius
            if pose[j] <= least[j] if sums[j][UNKNOWNS] < 0 else pose[j] >= greatest[j]:
                sums[j][j] = 1e12  # held at its bound
        solve(sums[0], UNKNOWNS + 1, unknowns)
        for j in range(unknowns):
            pose[j] += sums[j][UNKNOWNS] * (self.step if j == X or j == Y or j == RADIUS else 1 / radius)
            pose[j] = min(max(pose[j], least[j]), greatest[j])
        return support / count

    cdef int check(self, const int64_t[::1] numbers, const double[:, ::1] poses, int count) except -1:
        if poses.shape[1] != POSE_COLUMNS or count % 16 or not 0 < count <= SX_CONTOUR_POINTS:
            raise ValueError("poses need 8 columns, and points come in sixteens")
        return check_numbers(numbers, poses.shape[0], self.rows.shape[0])


cdef float least_eigenvalue(float[4][4] lower) noexcept nogil:
    """Bisect from 0 to 1 for the greatest shift that leaves a symmetric matrix positive definite."""
    cdef float[4][4] rest
    cdef float low = 0, half = 0.5
    cdef int i, j, k
    while half > 0.003:
        memcpy(rest, lower, sizeof(rest))
        for i in range(4):
            rest[i][i] -= low + half
            if rest[i][i] <= 0:
                break
            for j in range(i + 1, 4):
                for k in range(i + 1, j + 1):
                    rest[j][k] -= rest[j][i] * rest[k][i] / rest[i][i]
        else:
            low += half
        half /= 2
    return low
