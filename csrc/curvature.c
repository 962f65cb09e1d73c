/* Principal curvatures and shape index of the intensity surface (Nastar, section 2). */

/* Fourth-order differences of five samples. They ignore constants and ramps exactly, and keep a
 * slanted ridge a ridge, which three samples do not. */
INLINE vfloat slope(vfloat a, vfloat b, vfloat d, vfloat e) { return (d - b) * (2.0f / 3) - (e - a) * (1.0f / 12); }

INLINE vfloat bend(vfloat a, vfloat b, vfloat c, vfloat d, vfloat e) {
    const vfloat twice = c + c;
    return ((b + d) - twice) * (4.0f / 3) - ((a + e) - twice) * (1.0f / 12);
}

/* rows[i] + x is sample i - radius of the pixel at x. */
INLINE void smooth(const float *const *rows, const float *taps, int radius, int count, float *restrict out) {
    for (int x = 0; x < count; x += 2 * LANES) {
        vfloat first = taps[0] * load(rows[radius] + x), second = taps[0] * load(rows[radius] + x + LANES);
        _Pragma("GCC unroll 8") for (int i = 1; i <= radius; i++) {
            const float *before = rows[radius - i] + x, *after = rows[radius + i] + x;
            first += taps[i] * (load(before) + load(after));
            second += taps[i] * (load(before + LANES) + load(after + LANES));
        }
        store(out + x, first);
        store(out + x + LANES, second);
    }
}

typedef struct {
    vfloat mean, spread, stretch; /* k1 and k2 are (mean +- spread) / stretch^1.5 */
    vint curved;
} local_shape;

/* `rows` are five smoothed rows and `rise` the middle one's vertical slope, all two pixels early. */
INLINE local_shape shape_at(const float *const *rows, const float *rise, int x, float flat) {
    const float *middle = rows[2] + x;
    const vfloat a = load(middle), b = load(middle + 1), c = load(middle + 2), d = load(middle + 3), e = load(middle + 4);
    const vfloat p = slope(a, b, d, e), q = load(rise + x + 2), r = bend(a, b, c, d, e);
    const vfloat s = slope(load(rise + x), load(rise + x + 1), load(rise + x + 3), load(rise + x + 4));
    const vfloat t = bend(load(rows[0] + x + 2), load(rows[1] + x + 2), c, load(rows[3] + x + 2), load(rows[4] + x + 2));
    const vfloat along_x = 1.0f + p * p, along_y = 1.0f + q * q, stretch = along_x + q * q, twist = s * s;
    const vfloat mean = 0.5f * (along_y * r + along_x * t) - p * q * s;
    const vfloat spread = vsqrt(vmax(mean * mean - stretch * (r * t - twist), splat(0)));
    return (local_shape){mean, spread, stretch, (r * r + t * t) + (twist + twist) > flat * flat};
}

INLINE vfloat shape_index(local_shape shape) { return 0.5f - 2.0f * vturns(shape.mean, shape.spread); }

/* Works on the rectangle at (x, y). `maps`, if given, receives k1, k2 and the shape index (NaN where
 * flat) as three planes of the image's size. Otherwise `counts` gains the histogram of the shape index
 * over the pixels that `mask`, of the image's size or NULL, allows. */
static int curvature(const sx_image *image, const sx_surface *surface, int x, int y, int width, int height,
                     const uint8_t *mask, float *maps, int64_t *counts) {
    enum { FLAT = SX_SPECTRUM_BINS, TALLIES = 4 };
    const int radius = surface->radius, window = 2 * radius + 1, margin = radius + 2;
    const size_t span = round_up(width + 2 * margin, 32) + 48;
    void *memory = calloc(1, 64 + (window + 10) * span * sizeof(float) + 3 * window * sizeof(float *));
    if (!memory) return -1;
    float *raw = aligned(memory), *smoothed = raw + window * span, *column_sums = smoothed + 5 * span;
    float *rise = column_sums + span, *results = rise + span;
    int32_t *bins = (int32_t *)results;
    const float **ring = (const float **)(results + 3 * span), **shifted = ring + 2 * window;
    for (int i = 0; i < 2 * window; i++) ring[i] = raw + i % window * span;
    for (int i = 0; i < window; i++) shifted[i] = column_sums + i;
    /* Neighbours tend to share a bin; separate tallies keep their increments from waiting on each other. */
    int32_t tallies[TALLIES][FLAT + 1] = {{0}};

    for (int read = 0; read < height + 2 * margin; read++) {
        read_row(image, x - margin, y - margin + read, width + 2 * margin, raw + read % window * span);
        const int done = read - 2 * radius;
        if (done < 0) continue;
        smooth(ring + done % window, surface->taps, radius, width + 2 * margin, column_sums);
        smooth(shifted, surface->taps, radius, width + 4, smoothed + done % 5 * span);
        if (done < 4) continue;

        const float *rows[5];
        for (int i = 0; i < 5; i++) rows[i] = smoothed + (done + 1 + i) % 5 * span;
        for (int i = 0; i < width + 4; i += LANES)
            store(rise + i, slope(load(rows[0] + i), load(rows[1] + i), load(rows[3] + i), load(rows[4] + i)));
        const ptrdiff_t start = (y + done - 4) * (ptrdiff_t)image->width + x;

        if (maps) {
            for (int i = 0; i < width; i += LANES) {
                const local_shape shape = shape_at(rows, rise, i, surface->flat);
                const vfloat scale = shape.stretch * vsqrt(shape.stretch);
                store(results + i, (shape.mean + shape.spread) / scale);
                store(results + span + i, (shape.mean - shape.spread) / scale);
                store(results + 2 * span + i, choose(shape.curved, shape_index(shape), splat(NAN)));
            }
            for (int k = 0; k < 3; k++)
                memcpy(maps + k * (ptrdiff_t)image->width * image->height + start, results + k * span, width * sizeof(float));
            continue;
        }
        /* Two short loops overlap their long square roots and divisions better than one long loop. */
        for (int i = 0; i < width; i += LANES) {
            const local_shape shape = shape_at(rows, rise, i, surface->flat);
            store(results + span + i, shape.mean);
            store(results + 2 * span + i, choose(shape.curved, shape.spread, splat(-1)));
        }
        for (int i = 0; i < width; i += LANES) {
            const local_shape shape = {.mean = load(results + span + i), .spread = load(results + 2 * span + i)};
            const vfloat bin = vmin(vmax(shape_index(shape) * (FLAT - 1.0f) + 0.5f, splat(0)), splat(FLAT - 1));
            store_int(bins + i, truncated(choose(shape.spread >= 0.0f, bin, splat(FLAT))));
        }
        if (mask)
            for (int i = 0; i < width; i++) bins[i] = mask[start + i] ? bins[i] : FLAT;
        for (int i = 0; i < TALLIES; i++) bins[width + i] = FLAT;
        for (int i = 0; i < width; i += TALLIES)
            UNROLL for (int k = 0; k < TALLIES; k++) tallies[k][bins[i + k]]++;
    }
    if (!maps)
        for (int k = 0; k < TALLIES; k++)
            for (int bin = 0; bin < FLAT; bin++) counts[bin] += tallies[k][bin];
    free(memory);
    return 0;
}
