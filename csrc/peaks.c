/* The dense steps of the search for maxima.
 *
 * A bound is a position's energy, which its saliency cannot pass; or, once that is known, the complement
 * of the saliency's upper half, which is negative. Rows are readable 32 values past their ends. */

INLINE vshort magnitudes(vshort bounds) { return bounds ^ bounds >> 15; }

INLINE uint32_t first_lanes(int count) { return count < 32 ? (1u << count) - 1 : UINT32_MAX; }

INLINE int list_lanes(uint64_t lanes, int x, int y, sx_pixel *out, int count) {
    for (; lanes; lanes &= lanes - 1) out[count++] = (sx_pixel){x + __builtin_ctzll(lanes), y};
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
    for (int x = 0; x < width; x += 64) { /* a loop over bits ends unpredictably, so there are few and long ones */
        uint64_t reached = 0;
        for (int i = 0; i < smaller(64, width - x); i += SHORT_LANES)
            reached |= (uint64_t)short_lane_bits(magnitudes(load_short(bounds + x + i)) >= load_short(floor + x + i)) << i;
        if (width - x < 64) reached &= (UINT64_C(1) << (width - x)) - 1;
        count = list_lanes(reached, x, y, out, count);
    }
    return count;
}

/* Lists the pixels of a rectangle up to 32 by 32 whose bounds reach `value`, or gives -1 if one is known to pass it. */
static int rivals(const int16_t *origin, ptrdiff_t stride, sx_pixel corner, int width, int height, int16_t value, sx_pixel *out) {
    const int16_t *first = origin + corner.y * stride + corner.x;
    int count = 0;
    for (int x = 0; x < width; x += SHORT_LANES) {
        const uint32_t inside = first_lanes(width - x);
        vshort passed = {0}, any = {0};
        for (int y = 0; y < height; y++) {
            const vshort bounds = load_short(first + y * stride + x);
            passed |= ~bounds > value;
            any |= magnitudes(bounds) >= value;
        }
        if (short_lane_bits(passed) & inside) return -1;
        if (!(short_lane_bits(any) & inside)) continue;
        uint32_t reached[32], rows = 0;
        for (int y = 0; y < height; y++) {
            reached[y] = short_lane_bits(magnitudes(load_short(first + y * stride + x)) >= value) & inside;
            rows |= (uint32_t)(reached[y] != 0) << y;
        }
        for (; rows; rows &= rows - 1)
            count = list_lanes(reached[__builtin_ctz(rows)], corner.x + x, corner.y + __builtin_ctz(rows), out, count);
    }
    return count;
}
