/* Principal curvatures and shape index of the intensity surface (Nastar, section 2). */

/* Fourth-order differences of five samples. They ignore constants and ramps exactly, and keep a
 * slanted ridge a ridge, which three samples do not. */
INLINE vfloat slope(vfloat a, vfloat b, vfloat d, vfloat e) { return (d - b) * (2.0f / 3) - (e - a) * (1.0f / 12); }

INLINE vfloat bend(vfloat a, vfloat b, vfloat c, vfloat d, vfloat e) {
    const vfloat twice = c + c;
    return ((b + d) - twice) * (4.0f / 3) - ((a + e) - twice) * (1.0f / 12);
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
    const size_t span = round_up(width + 4, 32) + 48;
    smoother source = start_smoothing(image, surface->taps, surface->radius, x - 2, y - 2, width + 4);
    void *memory = source.memory ? calloc(1, 64 + 9 * span * sizeof(float)) : NULL;
    if (!memory) {
        free(source.memory);
        return -1;
    }
    float *smoothed = aligned(memory), *rise = smoothed + 5 * span, *results = rise + span;
    int32_t *bins = (int32_t *)results;
    /* Neighbours tend to share a bin; separate tallies keep their increments from waiting on each other. */
    int32_t tallies[TALLIES][FLAT + 1] = {{0}};

    for (int done = 0; done < height + 4; done++) {
        next_row(&source, smoothed + done % 5 * span);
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
    free(source.memory);
    free(memory);
    return 0;
}
