/* Resampling, Deriche's recursive smoothing, and the statistics that set edge thresholds. */

/* A sample is the mean of the linear interpolant over one step, which reproduces ramps exactly and
 * nulls the frequencies that would alias to a constant. Up to a step of 2 it spans four pixels. */
typedef struct {
    int index[4];
    float weight[4];
} taps;

INLINE double tent_area_below(double d) {
    double near = 1 - (fabs(d) < 1 ? fabs(d) : 1), tail = near * near / 2;
    return d < 0 ? tail : 1 - tail;
}

static taps taps_at(double position, double step, int size) {
    taps found;
    const int first = (int)floor(position - step / 2);
    const double per_step = 1 / step;
    for (int i = 0; i < 4; i++) {
        double d = position - (first + i);
        found.index[i] = clamp(first + i, 0, size - 1);
        found.weight[i] = (float)((tent_area_below(d + step / 2) - tent_area_below(d - step / 2)) * per_step);
    }
    return found;
}

static void blend_rows(const sx_image *image, taps rows, int x, int count, float *restrict out) {
    const ptrdiff_t a = row_start(image, rows.index[0]) + x, b = row_start(image, rows.index[1]) + x,
                    c = row_start(image, rows.index[2]) + x, d = row_start(image, rows.index[3]) + x;
    const float *w = rows.weight, offset = image->offset, gain = image->gain;
    WITH_PIXELS(image, for (int i = 0; i < count; i++) {
        float near = w[1] * pixels[b + i] + w[2] * pixels[c + i], far = w[0] * pixels[a + i] + w[3] * pixels[d + i];
        out[i] = (near + far - offset) * gain;
    })
}

/* Deriche's filters share the denominator (1 - a/z)^2 (1 - az)^2: two first-order passes each way.
 * Their numerators are the 3x3 stencils in edges.c. */
typedef struct {
    vfloat first, second;
} recursion;

INLINE vfloat advance(recursion *state, vfloat input, float pole) {
    state->first = (1 - pole) * input + pole * state->first;
    return state->second = (1 - pole) * state->first + pole * state->second;
}

/* The state with which the backward passes arrive if `last` repeats for ever past the end. */
INLINE recursion turn_round(recursion state, vfloat last, float a) {
    const vfloat lag = state.second - last, drift = state.first - last;
    const float s = 1 / (1 + a), g = a * s;
    return (recursion){last + g * (lag + s * drift), last + g * s * (lag + (1 + a * a) * s * drift)};
}

/* LANES rows at a time are turned on their side, so that the horizontal passes use whole vectors. */
static int resample(const sx_image *image, const sx_grid *grid, float pole, float *out, ptrdiff_t stride) {
    const int width = grid->width, height = grid->height, padded = round_up(width, LANES);
    const int left = taps_at(grid->x, grid->step, image->width).index[0];
    const int span = taps_at(grid->x + (width - 1) * grid->step, grid->step, image->width).index[3] + 1 - left;
    const size_t padded_span = round_up(span, LANES) + 16;
    void *memory = calloc(1, 64 + (2 * padded_span + padded) * sizeof(vfloat) + padded * 3 * sizeof(float)
                                 + width * sizeof(taps));
    if (!memory) return -1;
    vfloat *source = aligned(memory), *columns = source + padded_span;
    recursion *vertical = (recursion *)(columns + padded);
    vfloat *last_row = (vfloat *)(vertical + padded / LANES);
    float *rows = (float *)(last_row + padded / LANES);
    taps *across = (taps *)(rows + padded_span * LANES);
    for (int x = 0; x < width; x++) across[x] = taps_at(grid->x + x * grid->step, grid->step, image->width);

    for (int top = 0; top < height; top += LANES) {
        const int count = smaller(LANES, height - top);
        vfloat block[LANES];
        for (int i = 0; i < count; i++)
            blend_rows(image, taps_at(grid->y + (top + i) * grid->row_step, grid->row_step, image->height), left, span,
                       rows + i * padded_span);
        for (int x = 0; x < span; x += LANES) {
            UNROLL for (int i = 0; i < LANES; i++) block[i] = load(rows + i * padded_span + x);
            transpose(block);
            UNROLL for (int i = 0; i < LANES; i++) source[x + i] = block[i];
        }

        recursion state = {{0}, {0}};
        vfloat sample = {0};
        for (int x = 0; x < width; x++) {
            const int *at = across[x].index;
            const float *w = across[x].weight;
            sample = (w[1] * source[at[1] - left] + w[2] * source[at[2] - left])
                   + (w[0] * source[at[0] - left] + w[3] * source[at[3] - left]);
            if (x == 0) state = (recursion){sample, sample};
            columns[x] = advance(&state, sample, pole);
        }
        state = turn_round(state, sample, pole);
        if (pole > 0)
            for (int x = width - 1; x >= 0; x--) columns[x] = advance(&state, columns[x], pole);

        for (int x = 0; x < padded; x += LANES) {
            UNROLL for (int i = 0; i < LANES; i++) block[i] = columns[x + i];
            transpose(block);
            state = top == 0 ? (recursion){block[0], block[0]} : vertical[x / LANES];
            UNROLL for (int i = 0; i < LANES; i++)
                if (i < count) store(out + (top + i) * stride + x, advance(&state, sample = block[i], pole));
            vertical[x / LANES] = state;
            last_row[x / LANES] = sample;
        }
    }

    if (pole > 0) {
        for (int i = 0; i < padded / LANES; i++) vertical[i] = turn_round(vertical[i], last_row[i], pole);
        for (int y = height - 1; y >= 0; y--)
            for (int x = 0; x < padded; x += LANES)
                store(out + y * stride + x, advance(vertical + x / LANES, load(out + y * stride + x), pole));
    }
    free(memory);
    return 0;
}

/* Sums over the image of v, of v^2, and of the absolute mixed second difference at a spacing of two
 * pixels. That difference ignores ramps and has a deviation of 6 sigma for white noise. */
static int moments(const sx_image *image, double sums[3]) {
    const int width = image->width, span = width + 4;
    float *memory = calloc(4 * (size_t)span + 5 * (size_t)width, sizeof(float));
    if (!memory) return -1;
    float *restrict row = memory, *restrict totals = row + span, *bends = totals + 3 * (size_t)span;
    sums[0] = sums[1] = sums[2] = 0;

    for (int y = 0; y < image->height; y++) {
        float *restrict bend = bends + y % 5 * (size_t)width;
        const float *restrict middle = bends + (y + 3) % 5 * (size_t)width;
        const float *restrict oldest = bends + (y + 1) % 5 * (size_t)width;
        read_row(image, -2, y, span, row);
        for (int x = 0; x < width; x++) {
            bend[x] = (row[x] + row[x + 4]) - 2 * row[x + 2];
            totals[x] += row[x + 2];
            totals[span + x] += row[x + 2] * row[x + 2];
        }
        if (y >= 4)
            for (int x = 0; x < width; x++) {
                float residual = (bend[x] + oldest[x]) - 2 * middle[x];
                totals[2 * span + x] += fabsf(residual);
            }
        if (y % 32 == 31 || y == image->height - 1) { /* before single precision runs out */
            for (int x = 0; x < width; x++)
                for (int k = 0; k < 3; k++) sums[k] += totals[k * span + x];
            memset(totals, 0, 3 * (size_t)span * sizeof(float));
        }
    }
    free(memory);
    return 0;
}
