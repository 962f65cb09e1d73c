/* Cells of oriented gradients, and their comparison with templates whose parts may shift. */

enum { RAMPS = SX_ORIENTATIONS + 1 };

/* A gradient of magnitude m at position p among the orientations gives bin o the share m (1 - |p - o|), if that
 * is positive. This is the second difference over o of m max(p, o), and sums of those need no scattering.
 * Adds a band's pixels, weighted towards its top, to `carried`; gives those sums, and carries the rest on. */
INLINE void sum_ramps(const float *row, ptrdiff_t stride, int size, vfloat carried[RAMPS], vfloat out[RAMPS]) {
    enum { TOGETHER = LANES == 16 ? RAMPS : 5 }; /* as many pairs of sums as the registers hold */
    vfloat magnitudes[SX_CELL_SAMPLES], moments[SX_CELL_SAMPLES];
    for (int y = 0; y < size; y++, row += stride) {
        const vfloat gx = load(row + 1) - load(row - 1), gy = load(row + stride) - load(row - stride), turns = vturns(gy, gx);
        magnitudes[y] = vsqrt(gx * gx + gy * gy);
        moments[y] = choose(turns < 0.0f, turns + 0.5f, turns) * (2.0f * SX_ORIENTATIONS) * magnitudes[y];
    }
    UNROLL for (int first = 0; first < RAMPS; first += TOGETHER) {
        vfloat sums[TOGETHER] = {{0}}, sums_of_sums[TOGETHER] = {{0}};
        for (int y = 0; y < size; y++)
            UNROLL for (int i = 0; i < smaller(TOGETHER, RAMPS - first); i++)
                sums_of_sums[i] += sums[i] += vmax(moments[y], (float)(first + i) * magnitudes[y]);
        UNROLL for (int i = 0; i < smaller(TOGETHER, RAMPS - first); i++) {
            const vfloat upper = (sums_of_sums[i] - 0.5f * sums[i]) * (1.0f / size);
            out[first + i] = carried[first + i] + upper;
            carried[first + i] = sums[i] - upper;
        }
    }
}

/* `patch` has (rows + 1) * size + 2 rows of (columns + 1) * size + 2 pixels, each row followed by a
 * readable vector. `cells` receives SX_ORIENTATIONS planes of rows x columns mean gradient magnitudes,
 * every pixel being shared linearly between its nearest cells and orientations. */
static int gradient_cells(const float *patch, ptrdiff_t stride, int columns, int rows, int size, float *cells) {
    const int width = (columns + 1) * size, span = round_up(width, LANES);
    void *memory = malloc(64 + (RAMPS + 16) * span * sizeof(float));
    if (!memory) return -1;
    float *by_column = aligned(memory); /* [x][16 orientations] */
    vfloat *carried = memset(by_column + 16 * span, 0, RAMPS * span * sizeof(float));

    for (int band = 0; band <= rows; band++) {
        for (int x = 0; x < width; x += LANES) {
            vfloat ramps[RAMPS], bins[16] = {{0}};
            sum_ramps(patch + (band * size + 1) * stride + 1 + x, stride, size, carried + x / LANES * RAMPS, ramps);
            if (band == 0) continue;
            UNROLL for (int o = 1; o < SX_ORIENTATIONS; o++) bins[o] = (ramps[o + 1] - ramps[o]) - (ramps[o] - ramps[o - 1]);
            /* The first bin wraps round. The last ramp is SX_ORIENTATIONS times the magnitude. */
            bins[0] = (ramps[1] - ramps[0]) + (ramps[RAMPS - 2] - ramps[RAMPS - 1] * (1 - 1.0f / SX_ORIENTATIONS));
            UNROLL for (int first = 0; first < SX_ORIENTATIONS; first += LANES) {
                transpose(bins + first);
                UNROLL for (int i = 0; i < LANES; i++) store(by_column + (x + i) * 16 + first, bins[first + i]);
            }
        }
        for (int column = 0; band > 0 && column < columns; column++)
            UNROLL for (int first = 0; first < SX_ORIENTATIONS; first += LANES) {
                const float *rising = by_column + column * size * 16 + first, *falling = rising + (2 * size - 1) * 16;
                vfloat sum = {0}, sum_of_sums = {0};
                for (int x = size - 1; x >= 0; x--) sum_of_sums += sum += load(rising + 16 * x) + load(falling - 16 * x);
                const vfloat cell = (sum_of_sums - 0.5f * sum) * (1.0f / (size * size * size));
                UNROLL for (int i = 0; i < smaller(LANES, SX_ORIENTATIONS - first); i++)
                    cells[((first + i) * rows + band - 1) * columns + column] = cell[i];
            }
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
