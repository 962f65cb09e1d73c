"""Robust point-to-line least squares of a contour on an edge map, and the support that it finds there."""

import numpy as np

from libc.math cimport cos, fabsf, log2, sin, sqrtf
from libc.stdint cimport uint32_t

from shapeext._kernels cimport SX_ANGLE_STEPS
from shapeext.recognition.rigid._edge_map cimport FRAME, EdgeMap, angle_steps, x_offset, y_offset

cdef enum:
    X, Y, ANGLE, RADIUS, SWELL, STRETCH, SHEAR, FLIP  # the columns that poses.py describes
    UNKNOWNS = 7
    DIRECTIONS = 512

cdef float[DIRECTIONS] COSINE = np.cos((np.arange(DIRECTIONS) + 0.5) * (2 * np.pi / <int>DIRECTIONS))
cdef float[DIRECTIONS] SINE = np.sin((np.arange(DIRECTIONS) + 0.5) * (2 * np.pi / <int>DIRECTIONS))
# An edge counts in full up to 10 degrees from the contour's direction, and not at all from 30.
cdef float PARALLEL = np.cos(np.radians(30)), PER_COSINE = 1 / (np.cos(np.radians(10)) - PARALLEL)
# Per point. Damping holds what the contour leaves free, such as a disc's angle. The pull to no swell
# settles what swell and radius could both explain.
cdef double DAMPING = 0.002, SWELL_PULL = 0.01


cdef struct Scene:
    const uint32_t* codes
    Py_ssize_t stride
    float width, height
    double x, y, step
    bint polarity


cdef struct Placement:
    # From the unit contour to the level's pixels.
    float x, y, xx, xy, yx, yy, swell, radius, flip


cdef struct Point:
    float x, y, nx, ny


cdef struct Match:
    float gap, support


cdef class Aligner:
    """One contour, as (levels, points, 4) rows of position and normal, on one edge map.

    `finest` is the contour's radius in the pixels of its first level; each further level is half an
    octave coarser. With `polarity`, an edge must have its bright side where the contour has.
    """

    cdef EdgeMap edges
    cdef Scene scene
    cdef const float[:, :, ::1] contour
    cdef double finest

    def __cinit__(self, EdgeMap edges not None, const float[:, :, ::1] contour, double finest, bint polarity):
        if contour.shape[0] == 0 or contour.shape[2] != 4:
            raise ValueError("a contour needs a level of positions and normals")
        self.edges, self.contour, self.finest = edges, contour, finest
        grid = edges.grid
        self.scene = Scene(edges.codes, edges.stride, edges.width, edges.height, grid.x, grid.y, grid.step, polarity)

    cdef const Point* points_for(self, const double* pose) noexcept nogil:
        """The level that is blurred as the scene's is, so that both move their edges alike."""
        cdef double level = 2 * log2(self.finest * self.scene.step / pose[RADIUS]) + 0.5
        return <const Point*>&self.contour[<int>min(level, self.contour.shape[0] - 1) if level > 0 else 0, 0, 0]

    cdef int check(self, const double[:, ::1] poses, int count) except -1:
        if poses.shape[1] != UNKNOWNS + 1 or not 0 < count <= self.contour.shape[1]:
            raise ValueError("poses need 8 columns, and the contour enough points")
        return 0

    def fit(self, double[:, ::1] poses, const double[:, ::1] bounds, int count, tolerances):
        """Improve `poses` in place with the first `count` points, by one step for each tolerance.

        `bounds` is the least and the greatest pose. Returns the support that the last step saw.
        """
        self.check(poses, count)
        self.check(bounds, count)
        cdef const float[::1] widths = np.minimum(tolerances, FRAME - 1, dtype=np.float32)
        cdef double[::1] supports = np.zeros(poses.shape[0])
        cdef Py_ssize_t i, k
        with nogil:
            for i in range(poses.shape[0]):
                for k in range(widths.shape[0]):
                    supports[i] = improve(&self.scene, self.points_for(&poses[i, 0]), count, widths[k],
                                          &bounds[0, 0], &bounds[1, 0], &poses[i, 0])
        return supports.base

    def support(self, const double[:, ::1] poses, int count, float tolerance, bint displaced=False):
        """Return how well an edge supports each of the first `count` points, as (N, count) from 0 to 1.

        `displaced` moves each point off the contour first, which measures what chance alone gives.
        """
        self.check(poses, count)
        cdef float[:, ::1] supports = np.empty((poses.shape[0], count), np.float32)
        cdef Py_ssize_t i, k
        cdef Placement placement
        cdef const Point* points
        cdef Point point
        cdef float aside
        tolerance = min(tolerance, FRAME - 1)
        with nogil:
            for i in range(poses.shape[0]):
                placement, points = place(&self.scene, &poses[i, 0]), self.points_for(&poses[i, 0])
                for k in range(count):
                    point = placed(&placement, points + k)
                    if displaced:
                        aside = (4 + k % 7) * (1 if k % 3 == k % 2 else -1)
                        point.x, point.y = point.x + aside * point.nx, point.y + aside * point.ny
                    supports[i, k] = match(&self.scene, point, tolerance).support
        return supports.base


cdef inline Placement place(const Scene* scene, const double* pose) noexcept nogil:
    cdef double radius = pose[RADIUS] / scene.step, c = radius * cos(pose[ANGLE]), s = radius * sin(pose[ANGLE])
    cdef double wide = 1 + pose[STRETCH], tall = 1 - pose[STRETCH], shear = pose[SHEAR], flip = pose[FLIP]
    return Placement((pose[X] - scene.x) / scene.step, (pose[Y] - scene.y) / scene.step,
                     flip * (c * wide - s * shear), c * shear - s * tall,
                     flip * (s * wide + c * shear), s * shear + c * tall, pose[SWELL] * radius, radius, flip)


cdef inline Point placed(const Placement* to, const Point* point) noexcept nogil:
    cdef float nx = to.yy * point.nx - to.yx * point.ny, ny = to.xx * point.ny - to.xy * point.nx
    cdef float unit = to.flip / sqrtf(nx * nx + ny * ny)
    nx, ny = nx * unit, ny * unit
    return Point(to.x + to.xx * point.x + to.xy * point.y + to.swell * nx,
                 to.y + to.yx * point.x + to.yy * point.y + to.swell * ny, nx, ny)


cdef inline Match match(const Scene* scene, Point point, float tolerance) noexcept nogil:
    """The distance along the normal to the nearest parallel edge, and from 0 to 1 how well it fits.

    Edges are thinned along the axis nearer their normal, so a walk along that axis cannot miss one.
    """
    if not (0 <= point.x + <float>0.5 < scene.width and 0 <= point.y + <float>0.5 < scene.height):
        return Match(0, 0)
    cdef int column = <int>(point.x + <float>0.5), row = <int>(point.y + <float>0.5), walked = 0, direction
    cdef bint sideways = fabsf(point.nx) > fabsf(point.ny)
    cdef const uint32_t* start = scene.codes + row * scene.stride + column
    cdef Py_ssize_t pace = 1 if sideways else scene.stride
    cdef float ahead = point.x - column if sideways else point.y - row, agreement, gap, dx, dy, ex, ey
    cdef int side = 1 if ahead > 0 else -1, k
    cdef uint32_t code
    for k in range(1, <int>(2 * tolerance) + 3):
        code = start[walked * pace]
        if code:
            direction = angle_steps(code) // (SX_ANGLE_STEPS // DIRECTIONS)
            ex, ey = COSINE[direction], SINE[direction]
            agreement = ex * point.nx + ey * point.ny
            if (agreement if scene.polarity else fabsf(agreement)) > PARALLEL:
                dx = column + sideways * walked + x_offset(code) - point.x
                dy = row + (not sideways) * walked + y_offset(code) - point.y
                gap = (dx * ex + dy * ey) / agreement
                return Match(gap, max(1 - gap * gap / (tolerance * tolerance), <float>0)
                             * min((fabsf(agreement) - PARALLEL) * PER_COSINE, <float>1))
        walked += side * k
        side = -side
    return Match(0, 0)


cdef double improve(const Scene* scene, const Point* points, int count, float tolerance, const double* least,
                    const double* greatest, double* pose) noexcept nogil:
    """One Gauss-Newton step with Tukey's weights. Each unknown is in pixels at the contour's radius."""
    cdef Placement placement = place(scene, pose)
    cdef float[UNKNOWNS + 1][UNKNOWNS + 1] sums
    cdef float[UNKNOWNS + 1] slopes
    cdef float gap, weight, x, y, support = 0, per_radius = 1 / placement.radius, along, across
    cdef int i, j, k, unknowns = UNKNOWNS if least[STRETCH] < greatest[STRETCH] else STRETCH
    cdef float cos2 = cos(2 * pose[ANGLE]) if unknowns > STRETCH else 0
    cdef float sin2 = sin(2 * pose[ANGLE]) if unknowns > STRETCH else 0
    cdef Point point
    cdef Match found
    for j in range(UNKNOWNS + 1):
        for k in range(UNKNOWNS + 1):
            sums[j][k] = 0
    for i in range(count):
        point = placed(&placement, points + i)
        found = match(scene, point, tolerance)
        gap, weight = found.gap, found.support
        if weight == 0:
            continue
        support += weight
        x, y = (point.x - placement.x) * per_radius, (point.y - placement.y) * per_radius
        along, across = point.nx * x - point.ny * y, point.nx * y + point.ny * x
        slopes[X], slopes[Y], slopes[SWELL], slopes[UNKNOWNS] = point.nx, point.ny, 1, gap
        slopes[ANGLE], slopes[RADIUS] = point.ny * x - point.nx * y, point.nx * x + point.ny * y
        slopes[STRETCH], slopes[SHEAR] = cos2 * along + sin2 * across, cos2 * across - sin2 * along
        for j in range(UNKNOWNS):
            for k in range(UNKNOWNS + 1):
                sums[j][k] += weight * weight * slopes[j] * slopes[k]

    sums[SWELL][SWELL] += SWELL_PULL * count
    sums[SWELL][UNKNOWNS] -= SWELL_PULL * count * placement.swell
    for j in range(unknowns):
        sums[j][j] += DAMPING * count
        if pose[j] <= least[j] if sums[j][UNKNOWNS] < 0 else pose[j] >= greatest[j]:
            sums[j][j] = 1e12  # held at its bound
    solve(sums, unknowns)
    for j in range(unknowns):
        gap = sums[j][UNKNOWNS] * (scene.step if j == X or j == Y or j == RADIUS else per_radius)
        pose[j] = min(max(pose[j] + gap, least[j]), greatest[j])
    return support / count


cdef inline void solve(float[UNKNOWNS + 1][UNKNOWNS + 1] rows, int unknowns) noexcept nogil:
    """Gauss-Jordan elimination of a positive definite system; the last column becomes the answer."""
    cdef int i, j, k
    cdef float factor
    cdef float[UNKNOWNS + 1] pivot
    for i in range(unknowns):
        factor = 1 / rows[i][i]
        for k in range(UNKNOWNS + 1):
            pivot[k] = rows[i][k] * factor
        for j in range(unknowns):
            factor = rows[j][i]
            for k in range(UNKNOWNS + 1):
                rows[j][k] -= factor * pivot[k]
        for k in range(UNKNOWNS + 1):
            rows[i][k] = pivot[k]
