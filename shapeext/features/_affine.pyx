"""Ellipses that follow a region's contours.

An ellipse is a row of x, y, radius, angle, p and q, as affine.py describes.
"""

from libc.math cimport sqrt
from libc.string cimport memcpy

from shapeext._kernels cimport kernels, sx_neighbours
from shapeext._solver cimport solve
from shapeext.features._circles cimport dominant_angle
from shapeext.features._sums cimport sums

cdef enum:
    X, Y, RADIUS, ANGLE, P, Q
    UNKNOWNS = 5
    STEPS = 8

cdef double LONGEST = 0.55  # hypot(p, q) of an ellipse about three times as long as wide
cdef float REACH = 2.4  # in radii of the first circle
cdef float WIDTHS = 1.3  # wider than the saliency's weight, since the circle is only a start
cdef double DAMPING = 0.05, PULL = 0.02


cdef int fit_ellipse(Neighbourhood near, const sx_contours* contours, float locality,
                     double* ellipse) except -1 nogil:
    """Climb from the circle in the first four values to an ellipse."""
    cdef double[4] circle
    memcpy(circle, ellipse, sizeof(circle))
    ellipse[P] = ellipse[Q] = 0
    cdef int count = near.gather(contours, circle[X], circle[Y], REACH * circle[RADIUS])
    for _ in range(STEPS):
        climb(&near.points, count, circle, WIDTHS * locality, ellipse)
    cdef sx_ellipse frame = seen_from(ellipse, circle)
    kernels().rectify(&near.points, count, &frame)
    count = sums().weigh(&near.points, count, frame.radius, WIDTHS * locality * frame.radius)
    ellipse[ANGLE] = dominant_angle(&near.points, count)
    return 0


cdef double elongation(const double* ellipse) noexcept nogil:
    """The longer half-axis, in radii."""
    cdef double squares = ellipse[P] * ellipse[P] + ellipse[Q] * ellipse[Q]
    return sqrt(1 + squares) + sqrt(squares)


cdef sx_ellipse seen_from(const double* ellipse, const double* centre) noexcept nogil:
    """The ellipse as the kernels take it, for points that were gathered about `centre`."""
    return sx_ellipse(ellipse[X] - centre[X], ellipse[Y] - centre[Y], ellipse[RADIUS],
                      sqrt(1 + ellipse[P] * ellipse[P] + ellipse[Q] * ellipse[Q]), ellipse[P], ellipse[Q])


cdef inline void climb(const sx_neighbours* near, int count, const double* circle, float width,
                       double* ellipse) noexcept nogil:
    """One step of least squares for the radius, the centre's x and y, p and q."""
    cdef sx_ellipse now = seen_from(ellipse, circle)
    cdef float[UNKNOWNS][UNKNOWNS + 1] equations
    cdef float total = kernels().ellipse_equations(near, count, &now, width, equations) + 1e-6
    # A short arc fits many ellipses; the pull picks the one nearest the circle that was detected.
    cdef float[UNKNOWNS] back = [circle[RADIUS] / now.radius - 1, -now.x / now.radius, -now.y / now.radius,
                                 -now.p, -now.q]
    cdef int j
    for j in range(UNKNOWNS):
        equations[j][j] += (DAMPING + PULL) * total
        equations[j][UNKNOWNS] += PULL * total * back[j]
    solve(equations[0], UNKNOWNS + 1, UNKNOWNS)

    cdef double growth = equations[0][UNKNOWNS], x = equations[1][UNKNOWNS], y = equations[2][UNKNOWNS]
    cdef double p = now.p + equations[3][UNKNOWNS], q = now.q + equations[4][UNKNOWNS]
    cdef double allowed = LONGEST / max(sqrt(p * p + q * q), LONGEST)
    ellipse[X] += now.radius * ((now.m + now.p) * x + now.q * y)
    ellipse[Y] += now.radius * (now.q * x + (now.m - now.p) * y)
    ellipse[RADIUS] = min(max(now.radius * (1 + growth), circle[RADIUS] / 1.5), circle[RADIUS] * 1.5)
    ellipse[P], ellipse[Q] = allowed * p, allowed * q
