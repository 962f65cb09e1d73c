"""Ellipses that follow a region's contours, and contour points as seen from an ellipse's own frame.

An ellipse is a row of x, y, radius, angle, p and q, as affine.py describes.
"""

import numpy as np

from libc.math cimport atan2f, cosf, expf, hypot, logf, sinf, sqrt, sqrtf

from shapeext._kernels cimport kernels
from shapeext.features._circles cimport dominant_angle
from shapeext.features._edges cimport Contours, Neighbourhood

cdef enum:
    X, Y, RADIUS, ANGLE, P, Q
    UNKNOWNS = 5
    STEPS = 8

cdef float TURN = 2 * np.pi
cdef double LONGEST = 0.55  # hypot(p, q) of an ellipse about three times as long as wide
cdef float REACH = 2.4  # in radii of the first circle
cdef float WIDTHS = 1.3  # wider than the saliency's weight, since the circle is only a start
cdef float TILT = 0.25  # what a point's direction counts beside its position
cdef double DAMPING = 0.05, PULL = 0.02


def fit_ellipses(Contours contours, const double[:, ::1] circles, float locality):
    """Return (N, 6) ellipses, each climbed to from a row of x, y, radius and angle."""
    cdef double[:, ::1] ellipses = np.c_[circles, np.zeros((circles.shape[0], 2))]
    cdef Neighbourhood near = Neighbourhood(REACH * np.max(circles[:, 2], initial=0))
    cdef Py_ssize_t i
    cdef int count, k
    cdef double* ellipse
    with nogil:
        for i in range(circles.shape[0]):
            ellipse = &ellipses[i, 0]
            count = kernels().neighbours(&contours.points, ellipse[X], ellipse[Y], REACH * ellipse[RADIUS],
                                         &near.points)
            for k in range(count):  # the polar columns hold unit normals while the ellipse moves
                near.points.distance[k] = cosf(TURN * near.points.angle[k])
                near.points.bearing[k] = sinf(TURN * near.points.angle[k])
            for _ in range(STEPS):
                climb(&near.points, count, &circles[i, 0], WIDTHS * locality, ellipse)
            for k in range(count):
                near.points.x[k] -= ellipse[X] - circles[i, X]
                near.points.y[k] -= ellipse[Y] - circles[i, Y]
            rectify(&near.points, count, ellipse)
            count = kernels().weigh(&near.points, count, ellipse[RADIUS], WIDTHS * locality * ellipse[RADIUS])
            ellipse[ANGLE] = dominant_angle(&near.points, count)
    return ellipses.base


cdef inline double diagonal(const double* ellipse) noexcept nogil:
    return sqrt(1 + ellipse[P] * ellipse[P] + ellipse[Q] * ellipse[Q])


cdef double elongation(const double* ellipse) noexcept nogil:
    """The longer half-axis, in radii."""
    return diagonal(ellipse) + hypot(ellipse[P], ellipse[Q])


cdef void rectify(sx_neighbours* near, int count, const double* ellipse) noexcept nogil:
    """Move points about an ellipse's centre to where they lie once it is made a circle."""
    cdef float m = diagonal(ellipse), p = ellipse[P], q = ellipse[Q], x, y, nx, ny, turns
    cdef int i
    for i in range(count):
        x, y = (m - p) * near.x[i] - q * near.y[i], (m + p) * near.y[i] - q * near.x[i]
        nx, ny = cosf(TURN * near.angle[i]), sinf(TURN * near.angle[i])
        turns = atan2f(q * nx + (m - p) * ny, (m + p) * nx + q * ny) / TURN
        near.x[i], near.y[i], near.angle[i] = x, y, turns + (turns < 0)
        near.distance[i], near.bearing[i] = sqrtf(x * x + y * y), atan2f(y, x) / TURN
        near.log_distance[i] = logf(near.distance[i] + <float>1e-9)


cdef inline void climb(const sx_neighbours* near, int count, const double* circle, float width,
                       double* ellipse) noexcept nogil:
    """One step of least squares, weighted by the paper's closeness and tangency in the ellipse's frame.

    There a nearby ellipse has the radius 1 + a . (1, cos t, sin t, cos 2t, sin 2t) at bearing t. Each point
    asks that this pass through it, and that its slope match the point's own.
    """
    cdef float m = diagonal(ellipse), p = ellipse[P], q = ellipse[Q], radius = ellipse[RADIUS]
    cdef float dx, dy, x, y, nx, ny, distance, outward, sideways, weight, total = 1e-6
    cdef float[UNKNOWNS + 1] value, slope
    cdef double[UNKNOWNS][UNKNOWNS + 1] sums
    cdef int i, j, k
    for j in range(UNKNOWNS):
        for k in range(UNKNOWNS + 1):
            sums[j][k] = 0
    for i in range(count):
        dx, dy = near.x[i] - (ellipse[X] - circle[X]), near.y[i] - (ellipse[Y] - circle[Y])
        x, y = ((m - p) * dx - q * dy) / radius, ((m + p) * dy - q * dx) / radius
        distance = sqrtf(x * x + y * y) + <float>1e-9
        if abs(distance - 1) > 3 * width:
            continue
        x, y = x / distance, y / distance
        nx = (m + p) * near.distance[i] + q * near.bearing[i]
        ny = q * near.distance[i] + (m - p) * near.bearing[i]
        outward, sideways = nx * x + ny * y, ny * x - nx * y
        weight = near.weight[i] * (outward * outward / (nx * nx + ny * ny)) ** 2
        weight *= expf(-(distance - 1) ** 2 / (2 * width * width))
        total += weight
        value[0], value[1], value[2], value[3], value[4] = 1, x, y, x * x - y * y, 2 * x * y
        slope[0], slope[1], slope[2], slope[3], slope[4] = 0, -y, x, -2 * value[4], 2 * value[3]
        value[5], slope[5] = distance - 1, -sideways * outward / (nx * nx + ny * ny)
        for j in range(UNKNOWNS):
            for k in range(UNKNOWNS + 1):
                sums[j][k] += weight * (value[j] * value[k] + TILT * slope[j] * slope[k])

    # A short arc fits many ellipses; the pull picks the one nearest the circle that was detected.
    value[0], value[3], value[4] = circle[RADIUS] / radius - 1, -p, -q
    value[1], value[2] = (circle[X] - ellipse[X]) / radius, (circle[Y] - ellipse[Y]) / radius
    for j in range(UNKNOWNS):
        sums[j][j] += (DAMPING + PULL) * total
        sums[j][UNKNOWNS] += PULL * total * value[j]
    for i in range(UNKNOWNS):
        for j in range(UNKNOWNS):
            if j != i:
                for k in range(UNKNOWNS, i - 1, -1):
                    sums[j][k] -= sums[i][k] * sums[j][i] / sums[i][i]
    for j in range(UNKNOWNS):
        value[j] = sums[j][UNKNOWNS] / sums[j][j]
    ellipse[X] += radius * ((m + p) * value[1] + q * value[2])
    ellipse[Y] += radius * (q * value[1] + (m - p) * value[2])
    ellipse[RADIUS] = min(max(radius * (1 + value[0]), circle[RADIUS] / 1.5), circle[RADIUS] * 1.5)
    p, q = p + value[3], q + value[4]
    weight = LONGEST / max(hypot(p, q), LONGEST)
    ellipse[P], ellipse[Q] = weight * p, weight * q
