/* The dense steps of the search for maxima.
 *
 * A bound is a position's energy, which its saliency cannot pass; or, once that is known, the complement
 * of the saliency's upper half, which is negative. Rows are readable 32 values past their ends. */

INLINE vshort magnitudes(vshort bounds) { return bounds ^ bounds >> 15; }

INLINE uint32_t first_lanes(int count) { return count < 32 ? (1u << count) - 1 : UINT32_MAX; }

INLINE int list_lanes(uint32_t lanes, int x, int y, sx_pixel *out, int count) {
    for (; lanes; lanes &= lanes - 1) out[count++] = (sx_pixel){x + __builtin_ctz(lanes), y};
    return count;
}

/* Raises a rectangle to at least `value`; up to 15 values after each of its rows are rewritten as they are. */
static void raise_floor(int16_t *corner, ptrdiff_t stride, int width, int height, int16_t value) {
    for (int x = 0; x < width; x += 16) {
        int16_t raised[16];
        for (int16_t i = 0; i < 16; i++) raised[i] = i < (int16_t)(width - x) ? value : 0;
        for (int y = 0; y < height; y++) {
            int16_t *restrict row = corner + y * stride + x;
            _Pragma("GCC unroll 1") for (int i = 0; i < 16; i++) row[i] = row[i] > raised[i] ? row[i] : raised[i];
        }
    }
}

/* Lists the pixels of row y whose `bounds` reach `floor`. */
static int reach_floor(const int16_t *bounds, const int16_t *floor, int width, int y, sx_pixel *out) {
    int count = 0;
    for (int x = 0; x < width; x += SHORT_LANES) {
        const uint32_t reached = short_lane_bits(magnitudes(load_short(bounds + x)) >= load_short(floor + x));
        count = list_lanes(reached & first_lanes(width - x), x, y, out, count);
    }
    return count;
}

/* Lists the pixels of a rectangle up to 32 by 32 whose bounds reach `value`, or gives -1 if one is known to pass it. */
static int rivals(const int16_t *origin, ptrdiff_t stride, sx_pixel corner, int width, int height, int16_t value, sx_pixel *out) {
    uint32_t reached[32], passed = 0, rows = 0;
    for (int y = 0; y < height; y++) {
        reached[y] = 0;
        for (int x = 0; x < width; x += SHORT_LANES) {
            const vshort bounds = load_short(origin + (corner.y + y) * stride + corner.x + x);
            passed |= short_lane_bits(~bounds > value) << x;
            reached[y] |= short_lane_bits(magnitudes(bounds) >= value) << x;
        }
        reached[y] &= first_lanes(width);
        rows |= (uint32_t)(reached[y] != 0) << y;
    }
    if (passed & first_lanes(width)) return -1;
    int count = 0;
    for (; rows; rows &= rows - 1) count = list_lanes(reached[__builtin_ctz(rows)], corner.x, corner.y + __builtin_ctz(rows), out, count);
    return count;
}
