/* Contour points as seen from an ellipse, which is a circle deformed by [[m + p, q], [q, m - p]]. */

typedef struct {
    vfloat x, y;
} vpoint;

INLINE vpoint rounded_point(const sx_ellipse *e, const sx_neighbours *near, int i) {
    const vfloat x = load(near->x + i) - e->x, y = load(near->y + i) - e->y;
    return (vpoint){(e->m - e->p) * x - e->q * y, (e->m + e->p) * y - e->q * x};
}

/* Normals deform the opposite way to positions. */
INLINE vpoint rounded_normal(const sx_ellipse *e, const sx_neighbours *near, int i) {
    const vfloat x = vcos(load(near->angle + i)), y = vcos(load(near->angle + i) - 0.25f);
    return (vpoint){(e->m + e->p) * x + e->q * y, e->q * x + (e->m - e->p) * y};
}

/* Moves points to where they lie about the ellipse's centre once it is made a circle. */
static void rectify(const sx_neighbours *near, int count, const sx_ellipse *ellipse) {
    for (int i = 0; i < count; i += LANES) {
        const vpoint at = rounded_point(ellipse, near, i), normal = rounded_normal(ellipse, near, i);
        const vfloat turns = vturns(normal.y, normal.x);
        store(near->angle + i, choose(turns < 0.0f, turns + 1.0f, turns));
        store_position(near, i, at.x, at.y);
    }
}

/* In the ellipse's frame, a nearby ellipse has the radius 1 + a . (1, cos t, sin t, cos 2t, sin 2t) at bearing t.
 * Each point asks that this pass through it, and that its slope match the point's own. Row j of `sums` gets the
 * normal equation of a[j] under the paper's closeness and tangency, right side last. Returns the total weight. */
static float ellipse_equations(const sx_neighbours *near, int count, const sx_ellipse *ellipse, float width, float sums[5][6]) {
    const float tilt = 0.25f; /* what a point's direction counts beside its position */
    float totals[5][6][16] = {{{0}}};
    for (int i = 0; i < count; i += LANES) {
        const vpoint at = rounded_point(ellipse, near, i), n = rounded_normal(ellipse, near, i);
        const vfloat distance = vsqrt(at.x * at.x + at.y * at.y) + 1e-9f, x = at.x / distance, y = at.y / distance;
        const vfloat off = distance * (1 / ellipse->radius) - 1.0f, outward = n.x * x + n.y * y;
        const vfloat scaled = outward / (n.x * n.x + n.y * n.y), tangency = outward * scaled;
        const vfloat weight = choose((lane_numbers() < count - i) & (vabs(off) < 3 * width),
                                     load(near->weight + i) * tangency * tangency * vgaussian(off * (1 / width)), splat(0));
        const vfloat value[] = {splat(1), x, y, x * x - y * y, 2 * x * y, off};
        const vfloat slope[] = {splat(0), -y, x, -2 * value[4], 2 * value[3], (n.x * y - n.y * x) * scaled};
        UNROLL for (int j = 0; j < 5; j++)
            UNROLL for (int k = j; k < 6; k++)
                store(totals[j][k] + i % 16, load(totals[j][k] + i % 16) + (weight * value[j] * value[k] + tilt * weight * slope[j] * slope[k]));
    }
    for (int j = 0; j < 5; j++)
        for (int k = 0; k < 6; k++) sums[j][k] = k < j ? sums[k][j] : sum_of_16(totals[j][k]);
    return sums[0][0];
}
