/* Cells of oriented gradients, and their comparison with templates whose parts may shift. */

/* `patch` has (rows + 1) * size + 2 rows of (columns + 1) * size + 2 pixels, each row followed by a
 * readable vector. `cells` receives SX_ORIENTATIONS planes of rows x columns mean gradient magnitudes,
 * every pixel being shared linearly between its nearest cells and orientations. */
static int gradient_cells(const float *patch, ptrdiff_t stride, int columns, int rows, int size, float *cells) {
    enum { BINS = 32 }; /* per pixel column: [orientation, and one that wraps][cell above, cell below] */
    const int width = (columns + 1) * size, span = round_up(width, 16);
    void *memory = calloc(1, 64 + (BINS + 3) * span * sizeof(float));
    if (!memory) return -1;
    float *sums = aligned(memory), *lower = sums + BINS * span, *upper = lower + span;
    int32_t *places = (int32_t *)(upper + span);
    const size_t plane = (size_t)rows * columns;
    const float per_pixel = 1.0f / size;

    for (int band = 0; band <= rows; band++) {
        for (int y = 0; y < size; y++) {
            const float *row = patch + (band * size + y + 1) * stride + 1, below = (y + 0.5f) * per_pixel;
            for (int x = 0; x < width; x += LANES) {
                const vfloat gx = load(row + x + 1) - load(row + x - 1), gy = load(row + x + stride) - load(row + x - stride);
                store(lower + x, vsqrt(gx * gx + gy * gy));
                store(upper + x, vturns(gy, gx));
            }
            for (int x = 0; x < width; x += LANES) {
                const vfloat magnitude = load(lower + x), turns = load(upper + x);
                const vfloat position = choose(turns < 0.0f, turns + 0.5f, turns) * (2.0f * SX_ORIENTATIONS);
                const vint bin = truncated(vmin(vmax(position, splat(0)), splat(SX_ORIENTATIONS - 1)));
                const vfloat share = (position - to_float(bin)) * magnitude;
                store(upper + x, share);
                store(lower + x, magnitude - share);
                store_int(places + x, (lane_numbers() + x) * BINS + 2 * bin);
            }
            const four to_lower = {1 - below, below, 0, 0}, to_upper = {0, 0, 1 - below, below};
            _Pragma("GCC unroll 4") for (int x = 0; x < width; x++) {
                four sum;
                memcpy(&sum, sums + places[x], sizeof sum);
                sum += lower[x] * to_lower + upper[x] * to_upper;
                memcpy(sums + places[x], &sum, sizeof sum);
            }
        }
        for (int column = 0; column < columns; column++) {
            vfloat cell[BINS / LANES] = {{0}};
            for (int x = 0; x < size; x++) {
                const float *rising = sums + (column * size + x) * BINS, *falling = rising + (2 * (size - x) - 1) * BINS;
                const float weight = (x + 0.5f) * per_pixel * per_pixel * per_pixel;
                UNROLL for (int v = 0; v < BINS; v += LANES) cell[v / LANES] += weight * (load(rising + v) + load(falling + v));
            }
            float bins[BINS];
            memcpy(bins, cell, sizeof bins);
            bins[0] += bins[2 * SX_ORIENTATIONS];
            bins[1] += bins[2 * SX_ORIENTATIONS + 1];
            for (int o = 0; o < SX_ORIENTATIONS; o++) {
                if (band > 0) cells[o * plane + (band - 1) * columns + column] += bins[2 * o];
                if (band < rows) cells[o * plane + band * columns + column] = bins[2 * o + 1];
            }
        }
        memset(sums, 0, BINS * span * sizeof(float));
    }
    free(memory);
    return 0;
}

/* Each cell's response to a template at every shift: out[shift][length]. The template is
 * [orientation][length] with the rows of `cells`, which is readable 32 values past its last plane. */
static void correlate(const float *cells, const sx_layout *layout, const float *weights, float *out) {
    const int length = layout->length, columns = layout->columns;
    for (int i = 0; i < length; i += LANES) {
        vfloat held[SX_ORIENTATIONS];
        UNROLL for (int o = 0; o < SX_ORIENTATIONS; o++) held[o] = load(weights + o * length + i);
        for (int dy = 0; dy < SX_SHIFTS; dy++) {
            vfloat sums[SX_SHIFTS] = {{0}};
            UNROLL for (int o = 0; o < SX_ORIENTATIONS; o++)
                UNROLL for (int dx = 0; dx < SX_SHIFTS; dx++)
                    sums[dx] += held[o] * load(cells + (o * layout->rows + dy) * columns + dx + i);
            UNROLL for (int dx = 0; dx < SX_SHIFTS; dx++) store(out + (dy * SX_SHIFTS + dx) * length + i, sums[dx]);
        }
    }
}

INLINE vfloat sum_of_7(const float *centre, ptrdiff_t step) {
    return ((load(centre - step) + load(centre + step)) + load(centre))
         + ((load(centre - 2 * step) + load(centre + 2 * step)) + (load(centre - 3 * step) + load(centre + 3 * step)));
}

/* The sum, by `shares`, over all parts of 7 x 7 cells of each one's best shift, up to `ceiling`.
 * `responses` is from `correlate`, with 3 zeros before and after; the template's empty columns keep
 * rows apart. `scratch` holds 2 * length + 6 * columns floats. */
static float flex(const float *responses, const sx_layout *layout, const float *shares, float penalty, float ceiling,
                  float *scratch) {
    const int length = layout->length, columns = layout->columns, used = (layout->rows - SX_SHIFTS + 1) * columns;
    float *best = scratch, *across = best + length + 3 * columns, totals[16] = {0};
    memset(best + length, 0, (length + 6 * columns) * sizeof(float));
    for (int shift = 0; shift < SX_SHIFTS * SX_SHIFTS; shift++) {
        const int dx = shift % SX_SHIFTS - SX_SHIFTS / 2, dy = shift / SX_SHIFTS - SX_SHIFTS / 2;
        for (int i = 0; i < length; i += LANES) store(across + i, sum_of_7(responses + shift * length + i, 1));
        memset(across + used, 0, (length - used) * sizeof(float)); /* what leaked from the next shift */
        for (int i = 0; i < length; i += LANES) {
            const vfloat part = sum_of_7(across + i, columns) - penalty * (dx * dx + dy * dy);
            store(best + i, shift ? vmax(part, load(best + i)) : part);
        }
    }
    for (int i = 0; i < length; i += LANES)
        store(totals + i % 16, load(totals + i % 16) + load(shares + i) * vmin(load(best + i), splat(ceiling)));
    return sum_of_16(totals);
}
