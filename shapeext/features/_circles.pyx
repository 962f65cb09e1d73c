"""Position, radius and angle of a region, below the grid."""

from libc.math cimport M_PI, cosf, sqrt
from libc.stdint cimport int32_t

from shapeext.features._sums cimport sums

cdef enum:
    ANGLE_BINS = 32

cdef double TURN = 2 * M_PI
cdef double DAMPING = 0.02
cdef float FIT_WIDTHS = 1.3  # wider than the saliency's weight, since the grid's circle is a little off
cdef double WIDEST_STROKE = 3, STROKE_ROUGHNESS = 0.25  # in level pixels
cdef int32_t STROKE_SALIENCY = 2 ** 29  # a quarter of the largest; a whole outline has twice that


cdef struct Moments:
    # Weighted moments of x, y and z = (x^2 + y^2 - radius^2) / 2, which on a circle is linear in x and y.
    float n, x, y, z, xx, xy, yy, xz, yz, zz


cdef int fit_circle(Neighbourhood near, const sx_contours* contours, Peak peak, float radius, float width,
                    double* circle) except -1 nogil:
    """Set x, y, radius and angle on the level. Return whether it follows the middle of a thin stroke."""
    cdef int count = near.gather(contours, peak.x, peak.y, <float>(radius + 3 * width))
    cdef bint on_stroke = peak.saliency > STROKE_SALIENCY and fit_stroke(&near.points, count, radius, circle)
    count = sums().weigh(&near.points, count, radius, FIT_WIDTHS * width)
    if not on_stroke:
        fit_edge(&near.points, count, radius, circle)
    circle[0] += peak.x
    circle[1] += peak.y
    circle[3] = dominant_angle(&near.points, count)
    return on_stroke


cdef inline void add(Moments* s, float w, float x, float y, float radius) noexcept nogil:
    cdef float z = <float>0.5 * (x * x + y * y - radius * radius), wx = w * x, wy = w * y, wz = w * z
    s.n, s.x, s.y, s.z, s.zz = s.n + w, s.x + wx, s.y + wy, s.z + wz, s.zz + wz * z
    s.xx, s.xy, s.yy, s.xz, s.yz = s.xx + wx * x, s.xy + wx * y, s.yy + wy * y, s.xz + wx * z, s.yz + wy * z


cdef inline double solve_centre(const Moments* groups, int count, double ridge,
                                double* centre) noexcept nogil:
    """Least squares for the shared centre of one circle per group. Returns the residual sum of squares."""
    cdef double xx = ridge, xy = 0, yy = ridge, xz = 0, yz = 0, zz = 0
    cdef Moments s
    for s in groups[:count]:
        xx, xy, yy = xx + s.xx - s.x * s.x / s.n, xy + s.xy - s.x * s.y / s.n, yy + s.yy - s.y * s.y / s.n
        xz, yz, zz = xz + s.xz - s.x * s.z / s.n, yz + s.yz - s.y * s.z / s.n, zz + s.zz - s.z * s.z / s.n
    centre[0] = (yy * xz - xy * yz) / (xx * yy - xy * xy)
    centre[1] = (xx * yz - xy * xz) / (xx * yy - xy * xy)
    return zz - centre[0] * xz - centre[1] * yz


cdef inline double radius_about(const Moments* s, const double* centre, double radius) noexcept nogil:
    cdef double growth = 2 * (s.z - s.x * centre[0] - s.y * centre[1]) / s.n + centre[0] ** 2 + centre[1] ** 2
    return sqrt(max(radius * radius + growth, 0))


cdef inline void fit_edge(const sx_neighbours* near, int count, float radius, double* circle) noexcept nogil:
    """A short arc fixes only one of the three unknowns; damping keeps the others at the grid's values."""
    cdef Moments moments = Moments(1e-9, 0, 0, 0, 0, 0, 0, 0, 0, 0)
    cdef int i
    for i in range(count):
        add(&moments, near.weight[i], near.x[i], near.y[i], radius)
    moments.n *= 1 + DAMPING
    solve_centre(&moments, 1, DAMPING * moments.n * radius * radius, circle)
    circle[0], circle[1] = min(max(circle[0], -1), 1), min(max(circle[1], -1), 1)
    circle[2] = min(max(radius_about(&moments, circle, radius), radius - 1), radius + 1)


cdef inline bint fit_stroke(const sx_neighbours* near, int count, float radius,
                            double* circle) noexcept nogil:
    """A drawn outline has an edge on each side, and blur pushes both away from it. If the points are two
    close, concentric circles of opposite contrast, fit the circle between them."""
    cdef Moments[2] sides
    cdef float cosine
    cdef int i
    sides[0] = sides[1] = Moments(0, 0, 0, 0, 0, 0, 0, 0, 0, 0)
    for i in range(count):
        cosine = cosf(<float>TURN * (near.angle[i] - near.bearing[i]))
        add(&sides[cosine > 0], near.weight[i] > 0 and abs(cosine) > 0.8, near.x[i], near.y[i], radius)
    if min(sides[0].n, sides[1].n) < 0.25 * TURN * radius:
        return False
    cdef double squares = solve_centre(sides, 2, 1e-6, circle) / (radius * radius)
    cdef double first = radius_about(&sides[0], circle, radius)
    cdef double second = radius_about(&sides[1], circle, radius)
    circle[2] = (first + second) / 2
    return squares < STROKE_ROUGHNESS ** 2 * (sides[0].n + sides[1].n) and abs(first - second) < WIDEST_STROKE


cdef double dominant_angle(const sx_neighbours* near, int count) noexcept nogil:
    """The peak of the outward normals, which does not change when contrast is reversed."""
    cdef float[ANGLE_BINS + 2] bins
    cdef float[ANGLE_BINS + 2] smoothed
    cdef float position, above
    cdef int i, best = 1, below
    for i in range(ANGLE_BINS + 2):
        bins[i] = 0
    for i in range(count):
        position = near.angle[i] * ANGLE_BINS
        below = <int>position
        above = (position - below) * near.weight[i]
        bins[1 + below % ANGLE_BINS] += near.weight[i] - above
        bins[1 + (below + 1) % ANGLE_BINS] += above
    for _ in range(3):
        bins[0], bins[ANGLE_BINS + 1] = bins[ANGLE_BINS], bins[1]
        for i in range(1, ANGLE_BINS + 1):
            smoothed[i] = (bins[i - 1] + bins[i + 1]) + 2 * bins[i]
        for i in range(1, ANGLE_BINS + 1):
            bins[i] = smoothed[i]
    bins[0], bins[ANGLE_BINS + 1] = bins[ANGLE_BINS], bins[1]
    for i in range(2, ANGLE_BINS + 1):
        best = i if bins[i] > bins[best] else best
    cdef double rise = bins[best] - bins[best - 1], fall = bins[best] - bins[best + 1]
    cdef double turns = (best - 1 + 0.5 * (rise - fall) / (rise + fall + 1e-12)) / <int>ANGLE_BINS
    return TURN * (turns - (turns > 0.5))
