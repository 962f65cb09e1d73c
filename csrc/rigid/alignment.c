/* Matching a placed contour to a level's edges, and the sums that least squares needs. */

/* An edge counts in full up to 10 degrees from the contour's direction, and not at all from 30. */
#define PARALLEL (TURN / 36)
#define ASKEW (TURN / 12)
enum { ASKEW_STEPS = 11 /* of 128 a turn */, EACH_BYTE = 0x01010101 };

/* Of four bytes of `directions`, sets the top bit of those that hold an edge near the wanted direction. */
INLINE vint parallel_bytes(vint directions, vint wanted, int period) {
    const vuint turned = (vuint)(directions & 127 * EACH_BYTE) + (vuint)((ASKEW_STEPS - wanted) & 127) * EACH_BYTE;
    const vuint too_far = (turned & (period - 1) * EACH_BYTE) + (127 - 2 * ASKEW_STEPS) * EACH_BYTE;
    return (vint)(~too_far & (vuint)directions & 128u * EACH_BYTE);
}

/* The place of the first of four bytes whose top bit is set, reading them in the given order; else 8. */
INLINE vint first_byte(vint bytes, int from, int pace) {
    vint place = (vint){0} + 8;
    UNROLL for (int i = 3; i >= 0; i--)
        place = choose_int(((vuint)bytes & 128u << 8 * (from + i * pace)) != 0, (vint){0} + i, place);
    return place;
}

/* Edges are thinned along the axis nearer their normal, so a look along that axis cannot miss one.
 *
 * Each step is a loop of its own over all the points. In one loop, a point's long chain of divisions and
 * reads from memory would leave the processor waiting. */
static void match(const sx_edge_map *edges, const sx_placement *placement, const float *contour, int count,
                  float tolerance, const float *aside, sx_matches *restrict out) {
    const sx_placement copy = *placement, *to = &copy;
    const int period = to->polarity ? 128 : 64, width = edges->width, height = edges->height;
    const int row_stride = width + 2 * SX_MAP_FRAME, column_stride = height + 2 * SX_MAP_FRAME;
    struct { /* the odd length keeps the rows in different sets of the cache */
        _Alignas(64) float x[SX_CONTOUR_POINTS + 16], y[SX_CONTOUR_POINTS + 16], turns[SX_CONTOUR_POINTS + 16];
        int32_t at[SX_CONTOUR_POINTS + 16], found[SX_CONTOUR_POINTS + 16];
        int32_t words[2][SX_CONTOUR_POINTS + 16];
    } s;
    for (int i = 0; i < count; i += LANES) {
        const vfloat nu = load(contour + 2 * SX_CONTOUR_POINTS + i), nv = load(contour + 3 * SX_CONTOUR_POINTS + i);
        const vfloat nx = to->yy * nu - to->yx * nv, ny = to->xx * nv - to->xy * nu;
        const vfloat unit = to->flip / vsqrt(nx * nx + ny * ny);
        store(out->nx + i, nx * unit), store(out->ny + i, ny * unit);
    }
    for (int i = 0; i < count; i += LANES) {
        const vfloat u = load(contour + i), v = load(contour + SX_CONTOUR_POINTS + i);
        const vfloat nx = load(out->nx + i), ny = load(out->ny + i);
        const vfloat out_by = aside ? load(aside + i) + to->swell : splat(to->swell);
        const vfloat dx = to->xx * u + to->xy * v + out_by * nx, dy = to->yx * u + to->yy * v + out_by * ny;
        vfloat x = to->x + dx, y = to->y + dy;
        const vint inside = (x > -0.5f) & (y > -0.5f) & (x < width - 0.5f) & (y < height - 0.5f);
        x = choose(inside, x, splat(0)) + (float)SX_MAP_FRAME, y = choose(inside, y, splat(0)) + (float)SX_MAP_FRAME;
        const vint sideways = vabs(nx) > vabs(ny);
        const vint before = truncated(choose(sideways, x, y)), line = truncated(choose(sideways, y, x) + 0.5f);
        store_int(s.at + i, before + choose_int(sideways, line * row_stride, (row_stride + line) * column_stride));
        store(out->x + i, dx), store(out->y + i, dy), store(s.x + i, x), store(s.y + i, y), store_int(s.found + i, inside);
    }
    _Pragma("GCC unroll 4") for (int i = 0; i < count; i++) {
        uint64_t both;
        memcpy(&both, edges->directions + s.at[i] - 3, sizeof both);
        s.words[0][i] = (int32_t)both, s.words[1][i] = (int32_t)(both >> 32);
    }
    for (int i = 0; i < count; i += LANES)
        store(s.turns + i, choose(load_int(s.found + i), vturns(load(out->ny + i), load(out->nx + i)), splat(0)));
    for (int i = 0; i < count; i += LANES) {
        const vfloat x = load(s.x + i), y = load(s.y + i);
        const vint sideways = vabs(load(out->nx + i)) > vabs(load(out->ny + i));
        const vfloat along = choose(sideways, x, y);
        const vint before = truncated(along), line = truncated(choose(sideways, y, x) + 0.5f);
        const vint wanted = truncated(load(s.turns + i) * 128 + 128);
        const vint behind = first_byte(parallel_bytes(load_int(s.words[0] + i), wanted, period), 3, -1);
        const vint ahead = first_byte(parallel_bytes(load_int(s.words[1] + i), wanted, period), 0, 1);
        const vint found = load_int(s.found + i) & (behind + ahead < 16);
        const vint is_ahead = to_float(ahead + 1 - behind) < 2 * (along - to_float(before));
        const vint place = before + (found & choose_int(is_ahead, ahead + 1, -behind));
        const vint column = choose_int(sideways, place, line), row = choose_int(sideways, line, place);
        store_int(s.at + i, found & (row * row_stride + column)), store_int(s.found + i, found);
        store(s.x + i, to_float(column) - x), store(s.y + i, to_float(row) - y);
    }
    _Pragma("GCC unroll 4") for (int i = 0; i < count; i++) s.words[0][i] = (int32_t)edges->codes[s.at[i]];
    for (int i = 0; i < count; i += LANES) {
        const vint code = load_int(s.words[0] + i), found = load_int(s.found + i);
        const vfloat nx = load(out->nx + i), ny = load(out->ny + i), turns = load(s.turns + i);
        const vfloat ex = load(s.x + i) + to_float((code >> 12 & 63) - 32) * (1.0f / SX_OFFSET_STEPS);
        const vfloat ey = load(s.y + i) + to_float((code >> 18 & 63) - 32) * (1.0f / SX_OFFSET_STEPS);
        vfloat tilt = to_float(code & (SX_ANGLE_STEPS - 1)) * (1.0f / SX_ANGLE_STEPS) - turns;
        store(out->polarity + i, choose(vabs(vabs(tilt - 0.5f) - 0.5f) < 0.25f, splat(1), splat(-1)));
        tilt = TURN * (tilt - 0.5f * to_float(truncated(2 * tilt + 4.5f) - 4));
        /* Along the contour's normal to the edge's tangent. */
        const vfloat gap = (ex * nx + ey * ny) + (ey * nx - ex * ny) * tilt;
        const vfloat closeness = vmax(1 - gap * gap * (1 / (tolerance * tolerance)), splat(0));
        const vfloat agreement = (ASKEW * ASKEW - tilt * tilt) * (1 / (ASKEW * ASKEW - PARALLEL * PARALLEL));
        store(out->support + i, choose(found, closeness * vmin(vmax(agreement, splat(0)), splat(1)), splat(0)));
        store(out->gap + i, gap);
    }
}

INLINE float dot(const float *a, const float *b, int count) {
    vfloat sums[16 / LANES] = {{0}};
    for (int i = 0; i < count; i += 16)
        UNROLL for (int k = 0; k < 16 / LANES; k++) sums[k] += load(a + i + k * LANES) * load(b + i + k * LANES);
    return sum_of_16((const float *)sums);
}

/* Row j of `sums` gets the normal equation of unknown j, with its right side last, under Tukey's weights.
 * Unknowns move the contour by about a pixel: x, y, angle, radius, swell, then stretch and shear in the
 * contour's axes, for which `axes` is the cosine and sine of twice its angle. Returns the total support. */
static float normal_equations(const sx_matches *matches, int count, float radius, const float axes[2], int unknowns,
                              float sums[SX_UNKNOWNS][SX_UNKNOWNS + 1]) {
    float slopes[SX_UNKNOWNS + 1][SX_CONTOUR_POINTS + 16], ones[SX_CONTOUR_POINTS];
    for (int i = 0; i < count; i += LANES) {
        const vfloat root = load(matches->support + i), nx = root * load(matches->nx + i), ny = root * load(matches->ny + i);
        const vfloat x = load(matches->x + i) * (1 / radius), y = load(matches->y + i) * (1 / radius);
        const vfloat wider = nx * x - ny * y, slanted = nx * y + ny * x;
        const vfloat row[] = {nx, ny, ny * x - nx * y, nx * x + ny * y, root, axes[0] * wider + axes[1] * slanted,
                              axes[0] * slanted - axes[1] * wider, root * load(matches->gap + i)};
        UNROLL for (int j = 0; j <= SX_UNKNOWNS; j++) store(slopes[j] + i, row[j]);
        store(ones + i, splat(1));
    }
    for (int j = 0; j < unknowns; j++) {
        for (int k = 0; k <= j; k++) sums[j][k] = sums[k][j] = dot(slopes[j], slopes[k], count);
        sums[j][SX_UNKNOWNS] = dot(slopes[j], slopes[SX_UNKNOWNS], count);
    }
    return dot(matches->support, ones, count);
}
