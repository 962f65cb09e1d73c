/* Aggregated channels (Dollar et al., 2014) of a colour patch, and sliding windows over them. */

/* What is pooled from pixels. The first SX_CHANNEL_ORIENTATIONS planes are the oriented gradient. */
enum { SLOPE_X = SX_CHANNEL_ORIENTATIONS, SLOPE_Y, MAGNITUDE, RED_CHROMA, BLUE_CHROMA, POOLED };

/* Chroma spans less than brightness does, and this evens their gradients out. */
#define CHROMA_WEIGHT 2.0f

/* Di Zenzo's gradient, as a vector at twice its angle, is projected on eight directions. Less the
 * projection at the next direction, that shares it between the nearest two with no arctangent. */
INLINE void pixel_channels(const float *luma, ptrdiff_t stride, ptrdiff_t plane, vfloat out[POOLED]) {
    const float half_root = 0.70710678f;
    const vfloat gx = load(luma + 1) - load(luma - 1), gy = load(luma + stride) - load(luma - stride);
    vfloat cosine = gx * gx - gy * gy, sine = gx * gy;
    UNROLL for (int c = 0; c < 2; c++) {
        out[RED_CHROMA + c] = splat(0);
        if (!plane) continue;
        const float *chroma = luma + (c + 1) * plane;
        const vfloat cx = load(chroma + 1) - load(chroma - 1), cy = load(chroma + stride) - load(chroma - stride);
        cosine += CHROMA_WEIGHT * (cx * cx - cy * cy);
        sine += CHROMA_WEIGHT * (cx * cy);
        out[RED_CHROMA + c] = load(chroma);
    }
    sine += sine;
    const vfloat magnitude = vsqrt(vsqrt(cosine * cosine + sine * sine + 1e-30f));
    const vfloat gain = (1 / (1 - half_root)) / magnitude, cut = magnitude * (half_root / (1 - half_root));
    const vfloat c = cosine * gain, s = sine * gain, along[] = {c, (c + s) * half_root, s, (s - c) * half_root};
    UNROLL for (int o = 0; o < 4; o++) {
        out[o] = vmax(along[o] - cut, splat(0));
        out[o + 4] = vmax(-along[o] - cut, splat(0));
    }
    out[SLOPE_X] = gx, out[SLOPE_Y] = gy, out[MAGNITUDE] = magnitude;
}

/* Pools with a tent two cells wide into `cells`, POOLED planes `area` apart. */
INLINE void pool_cells(const float *patch, ptrdiff_t stride, ptrdiff_t plane, int columns, int rows, vfloat *carried,
                       float *band_sums, float *cells, ptrdiff_t area) {
    const int span = round_up((columns + 1) * SX_CHANNEL_SAMPLES, LANES);
    for (int band = 0; band <= rows; band++) {
        for (int x = 0; x < span; x += LANES) {
            vfloat sums[POOLED] = {{0}}, sums_of_sums[POOLED] = {{0}}, pixel[POOLED];
            vfloat *lower = carried + x / LANES * POOLED;
            for (int y = 0; y < SX_CHANNEL_SAMPLES; y++) {
                pixel_channels(patch + (band * SX_CHANNEL_SAMPLES + y + 1) * stride + 1 + x, stride, plane, pixel);
                UNROLL for (int c = 0; c < POOLED; c++) sums_of_sums[c] += sums[c] += pixel[c];
            }
            UNROLL for (int c = 0; c < POOLED; c++) {
                const vfloat upper = (sums_of_sums[c] - 0.5f * sums[c]) * (1.0f / SX_CHANNEL_SAMPLES);
                store(band_sums + c * span + x, lower[c] + upper);
                lower[c] = sums[c] - upper;
            }
        }
        for (int c = 0; band > 0 && c < POOLED; c++) {
            const float *restrict p = band_sums + c * span;
            float *restrict out = cells + c * area + (band - 1) * columns;
            for (int x = 0; x < columns; x++, p += SX_CHANNEL_SAMPLES)
                out[x] = (((p[0] + p[7]) + 3 * (p[1] + p[6])) + (5 * (p[2] + p[5]) + 7 * (p[3] + p[4]))) * (1.0f / 128);
        }
    }
}

/* Divides gradients by the root mean square of 3 x 3 cells, in place. The outer cells become meaningless. */
INLINE void normalise_cells(float *cells, int columns, int rows, ptrdiff_t area, float faint, float *squares) {
    const float *magnitudes = cells + MAGNITUDE * area;
    for (int i = 0; i < area; i++) squares[i] = magnitudes[i] * magnitudes[i];
    for (int i = columns + 1; i < (rows - 1) * columns - 1; i += LANES) {
        vfloat energy = {0};
        UNROLL for (int y = -1; y <= 1; y++) {
            const float *row = squares + i + y * columns;
            energy += (load(row - 1) + load(row + 1)) + load(row);
        }
        const vfloat gain = 1.0f / vsqrt(energy * (1.0f / 9) + faint * faint), magnitude = load(magnitudes + i);
        float *at = cells + i;
        UNROLL for (int o = 0; o < SX_CHANNEL_ORIENTATIONS; o++)
            store(at + o * area, vsqrt(vmin(vmax(load(at + o * area) * gain, splat(0)), splat(1))));
        UNROLL for (int c = SLOPE_X; c <= MAGNITUDE; c++) store(at + c * area, load(at + c * area) * gain);
        const vfloat red = load(at + RED_CHROMA * area), blue = load(at + BLUE_CHROMA * area);
        const vfloat saturation = vsqrt(red * red + blue * blue) + SX_PALE;
        store(at + POOLED * area, blue / saturation);
        store(at + (POOLED - 1) * area, red / saturation);
        store(at + (POOLED - 2) * area, vlog(magnitude + faint));
    }
}

/* `patch` has (rows + 3) * SX_CHANNEL_SAMPLES + 2 rows, and as many pixels for `columns`, and two readable
 * vectors after its end. Its chroma planes follow `plane` floats apart; that is 0 if it is grey.
 * `out` receives SX_CHANNELS planes of rows x columns cells: the oriented gradient, the slope of brightness
 * along x and y, the gradient's magnitude, the logarithm of that before normalising, and the two chromas. */
static int channels(const float *patch, ptrdiff_t stride, ptrdiff_t plane, int columns, int rows, float faint, float *out) {
    const int wide = columns + 2, tall = rows + 2, span = round_up((wide + 1) * SX_CHANNEL_SAMPLES, 16);
    const ptrdiff_t area = (ptrdiff_t)wide * tall + 16;
    void *memory = calloc(1, 64 + (2 * POOLED * span + (SX_CHANNELS + 1) * area) * sizeof(float));
    if (!memory) return -1;
    float *carried = aligned(memory), *band_sums = carried + POOLED * span, *cells = band_sums + POOLED * span;
    pool_cells(patch, stride, plane, wide, tall, (vfloat *)carried, band_sums, cells, area);
    normalise_cells(cells, wide, tall, area, faint, cells + SX_CHANNELS * area);
    for (int c = 0; c < SX_CHANNELS; c++)
        for (int y = 0; y < rows; y++, out += columns) memcpy(out, cells + c * area + (y + 1) * wide + 1, columns * sizeof(float));
    free(memory);
    return 0;
}

/* Slides SX_VIEWS filters over `count` positions, a multiple of 64. Tap t reads `offsets[t]` past a position,
 * with one weight for each filter. Where a filter beats `best`, `winners` gets its number, counted from `first`. */
static void slide(const float *cells, int count, const int32_t *offsets, const float *weights, int taps, int first,
                  float *best, int32_t *winners) {
    enum { VECTORS = LANES == 16 ? 4 : 2 }; /* as many sums as the registers hold */
    for (int i = 0; i < count; i += VECTORS * LANES) {
        vfloat sums[SX_VIEWS][VECTORS] = {{{0}}};
        for (int t = 0; t < taps; t++)
            UNROLL for (int v = 0; v < VECTORS; v++) {
                const vfloat values = load(cells + offsets[t] + i + v * LANES);
                UNROLL for (int view = 0; view < SX_VIEWS; view++) sums[view][v] += weights[t * SX_VIEWS + view] * values;
            }
        UNROLL for (int v = 0; v < VECTORS; v++)
            UNROLL for (int view = 0; view < SX_VIEWS; view++) {
                const int at = i + v * LANES;
                store_int(winners + at, choose_int(sums[view][v] > load(best + at), (vint){0} + (first + view), load_int(winners + at)));
                store(best + at, vmax(sums[view][v], load(best + at)));
            }
    }
}
