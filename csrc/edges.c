/* Gradients of a smoothed level, thinned to their maxima. */

typedef struct {
    float *x, *y, *magnitude;
} gradient_row;

/* Deriche's numerators: a central difference along the axis, and (side, 1 - 2 side, side) across it. */
INLINE void gradient(const float *above, ptrdiff_t stride, int count, float side, gradient_row out) {
    const float *row = above + stride, *below = row + stride;
    const float outer = side / 2, inner = 0.5f - side;
    for (int x = 0; x < count; x += LANES) {
        vfloat falling = load(below + x + 2) - load(above + x), rising = load(above + x + 2) - load(below + x);
        vfloat gx = inner * (load(row + x + 2) - load(row + x)) + outer * (falling + rising);
        vfloat gy = inner * (load(below + x + 1) - load(above + x + 1)) + outer * (falling - rising);
        store(out.x + x, gx);
        store(out.y + x, gy);
        store(out.magnitude + x, vsqrt(gx * gx + gy * gy));
    }
}

/* `plane` holds the level with its margin, and at least 2 vectors of readable floats after each row.
 * It is overwritten: position (x, y) gets the code of level pixel (x, y) where that is a candidate.
 * Bit r of byte x in a band of `weak` or `strong` marks a maximum over `low` or `high` in row r. */
static int thin(float *plane, ptrdiff_t stride, int width, int height, float side, float low, float high,
                float full, uint8_t *weak, uint8_t *strong, ptrdiff_t band_stride) {
    const size_t span = round_up(width, LANES) + 16;
    void *memory = calloc(1, 64 + 10 * span * sizeof(float));
    if (!memory) return -1;
    float *scratch = aligned(memory);
    int32_t *marks = (int32_t *)(scratch + 9 * span);
    gradient_row rows[3];
    for (int i = 0; i < 3; i++)
        rows[i] = (gradient_row){scratch + 3 * i * span, scratch + (3 * i + 1) * span, scratch + (3 * i + 2) * span};
    gradient(plane, stride, width + 2, side, rows[0]);
    gradient(plane + stride, stride, width + 2, side, rows[1]);

    for (int y = 0; y < height; y++) {
        const gradient_row above = rows[y % 3], row = rows[(y + 1) % 3], below = rows[(y + 2) % 3];
        const int bit = 1 << y % SX_BAND;
        gradient(plane + (y + 2) * stride, stride, width + 2, side, below);
        for (int x = 0; x < width; x += LANES) {
            /* Comparing along the nearer axis gives contours one pixel thick, and a parabola through
             * the same three magnitudes places them between pixels. */
            vfloat gx = load(row.x + x + 1), gy = load(row.y + x + 1), magnitude = load(row.magnitude + x + 1);
            vint sideways = vabs(gx) > vabs(gy);
            vfloat rise = magnitude - choose(sideways, load(row.magnitude + x), load(above.magnitude + x + 1));
            vfloat fall = magnitude - choose(sideways, load(row.magnitude + x + 2), load(below.magnitude + x + 1));
            /* A ramp's magnitudes differ only by rounding, which makes no maximum. */
            vint peak = (rise > 0.0f) & (fall >= 0.0f) & (magnitude > low) & (rise + fall > 1e-3f * magnitude);
            if (!lane_bits(peak)) continue;
            store_int(marks + x, load_int(marks + x) | (peak & (bit | ((magnitude > high) & (bit << 8)))));

            vfloat shift = choose(peak, (rise - fall) / (rise + fall), splat(0));
            vint offset = truncated(shift * (SX_OFFSET_STEPS / 2) + 32.5f) & 63;
            vint angle = truncated(vturns(gy, gx) * (float)SX_ANGLE_STEPS + (SX_ANGLE_STEPS + 0.5f));
            vint strength = truncated(vmin(magnitude * (255 / full) + 0.5f, splat(255)));
            vint offsets = choose_int(sideways, offset << 12 | 32 << 18, offset << 18 | 32 << 12);
            store_int(plane + y * stride + x, (vint)((vuint)strength << 24) | offsets | (angle & (SX_ANGLE_STEPS - 1)));
        }
        if (y % SX_BAND == SX_BAND - 1 || y == height - 1) {
            uint8_t *restrict weak_band = weak + y / SX_BAND * band_stride;
            uint8_t *restrict strong_band = strong + y / SX_BAND * band_stride;
            for (int x = 0; x < width; x++) {
                weak_band[x] = (uint8_t)marks[x];
                strong_band[x] = (uint8_t)(marks[x] >> 8);
            }
            memset(marks, 0, span * sizeof *marks);
        }
    }
    free(memory);
    return 0;
}
