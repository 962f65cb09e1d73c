/* Resampling, Deriche's recursive smoothing, and the statistics that set edge thresholds. */

/* A sample is the mean of the linear interpolant over one step, which reproduces ramps exactly and
 * nulls the frequencies that would alias to a constant. Up to a step of 2 it spans four pixels. */
typedef struct {
    int32_t *index[4];
    float *weight[4];
} taps;

INLINE double tent_area_below(double d) {
    double near = 1 - (fabs(d) < 1 ? fabs(d) : 1), tail = near * near / 2;
    return d < 0 ? tail : 1 - tail;
}

/* The taps of `count` samples along an axis of `size` pixels; `memory` holds 8 words for each. */
static taps axis_taps(double origin, double step, int count, int size, int32_t *memory) {
    taps found;
    const double per_step = 1 / step;
    for (int k = 0; k < 4; k++) {
        int32_t *restrict index = found.index[k] = memory + k * count;
        float *restrict weight = found.weight[k] = (float *)(memory + (4 + k) * count);
        for (int i = 0; i < count; i++) {
            const double position = origin + i * step, pixel = floor(position - step / 2) + k, d = position - pixel;
            index[i] = clamp((int)pixel, 0, size - 1);
            weight[i] = (float)((tent_area_below(d + step / 2) - tent_area_below(d - step / 2)) * per_step);
        }
    }
    return found;
}

static void blend_rows(const sx_image *image, const taps *down, int y, int x, int count, float *restrict out) {
    const ptrdiff_t a = down->index[0][y] * image->stride + x, b = down->index[1][y] * image->stride + x,
                    c = down->index[2][y] * image->stride + x, d = down->index[3][y] * image->stride + x;
    const float w[] = {down->weight[0][y], down->weight[1][y], down->weight[2][y], down->weight[3][y]};
    const float offset = image->offset, gain = image->gain;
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
    const size_t padded_span = round_up((int)(width * grid->step) + 8, 32) + 48;
    const int tapped_width = round_up(width, 16), tapped_height = round_up(height, 16);
    void *memory = calloc(1, 64 + (2 * padded_span + padded) * sizeof(vfloat) + padded * 3 * sizeof(float)
                                 + 8 * (size_t)(tapped_width + tapped_height) * sizeof(int32_t));
    if (!memory) return -1;
    vfloat *source = aligned(memory), *columns = source + padded_span;
    recursion *vertical = (recursion *)(columns + padded);
    vfloat *last_row = (vfloat *)(vertical + padded / LANES);
    float *rows = (float *)(last_row + padded / LANES);
    int32_t *tap_memory = (int32_t *)(rows + padded_span * LANES);
    const taps across = axis_taps(grid->x, grid->step, tapped_width, image->width, tap_memory);
    const taps down = axis_taps(grid->y, grid->row_step, tapped_height, image->height, tap_memory + 8 * tapped_width);
    /* Whole vectors of pixels are read where the image has them, which spares each row a slow remainder. */
    const int needed = across.index[3][width - 1] + 1 - across.index[0][0];
    const int span = smaller(round_up(needed, 32), image->width), left = smaller(across.index[0][0], image->width - span);

    for (int top = 0; top < height; top += LANES) {
        const int count = smaller(LANES, height - top);
        vfloat block[LANES];
        for (int i = 0; i < count; i++) blend_rows(image, &down, top + i, left, span, rows + i * padded_span);
        for (int x = 0; x < span; x += LANES) {
            UNROLL for (int i = 0; i < LANES; i++) block[i] = load(rows + i * padded_span + x);
            transpose(block);
            UNROLL for (int i = 0; i < LANES; i++) source[x + i] = block[i];
        }

        recursion state = {{0}, {0}};
        vfloat sample = {0};
        for (int x = 0; x < width; x++) {
            vfloat terms[4];
            UNROLL for (int k = 0; k < 4; k++) terms[k] = across.weight[k][x] * source[across.index[k][x] - left];
            sample = (terms[1] + terms[2]) + (terms[0] + terms[3]);
            if (x == 0) state = (recursion){sample, sample};
            columns[x] = pole > 0 ? advance(&state, sample, pole) : sample;
        }
        state = turn_round(state, sample, pole);
        if (pole > 0)
            for (int x = width - 1; x >= 0; x--) columns[x] = advance(&state, columns[x], pole);

        for (int x = 0; x < padded; x += LANES) {
            UNROLL for (int i = 0; i < LANES; i++) block[i] = columns[x + i];
            transpose(block);
            if (pole == 0) {
                UNROLL for (int i = 0; i < LANES; i++)
                    if (i < count) store(out + (top + i) * stride + x, block[i]);
                continue;
            }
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
