/* Symmetric, separable filters. `taps` is the centre and one side of one. */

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

/* Smooths the rows from (x, y) down, one for each call of `next_row`, keeping only those that the filter spans. */
typedef struct {
    const sx_image *image;
    const float *taps, **ring, **shifted;
    int radius, x, y, width, read;
    size_t span;
    float *raw, *column_sums;
    void *memory; /* NULL if there was none; the caller frees it */
} smoother;

static smoother start_smoothing(const sx_image *image, const float *taps, int radius, int x, int y, int width) {
    const int window = 2 * radius + 1;
    smoother s = {image, taps, .radius = radius, .x = x, .y = y, .width = width, .span = round_up(width + 2 * radius, 32) + 48};
    s.memory = calloc(1, 64 + (window + 1) * s.span * sizeof(float) + 3 * window * sizeof(float *));
    if (!s.memory) return s;
    s.raw = aligned(s.memory), s.column_sums = s.raw + window * s.span;
    s.ring = (const float **)(s.column_sums + s.span), s.shifted = s.ring + 2 * window;
    for (int i = 0; i < 2 * window; i++) s.ring[i] = s.raw + i % window * s.span;
    for (int i = 0; i < window; i++) s.shifted[i] = s.column_sums + i;
    return s;
}

/* `out` has room for the width, rounded up to 32. */
INLINE void next_row(smoother *s, float *out) {
    const int radius = s->radius, window = 2 * radius + 1, wide = s->width + 2 * radius;
    do read_row(s->image, s->x - radius, s->y - radius + s->read, wide, s->raw + s->read % window * s->span);
    while (++s->read < window);
    smooth(s->ring + s->read % window, s->taps, radius, wide, s->column_sums);
    smooth(s->shifted, s->taps, radius, s->width, out);
}

/* `out` has the image's size, and room for 32 values more. */
static int convolve(const sx_image *image, const float *taps, int radius, float *out) {
    smoother rows = start_smoothing(image, taps, radius, 0, 0, image->width);
    if (!rows.memory) return -1;
    for (int y = 0; y < image->height; y++) next_row(&rows, out + y * (ptrdiff_t)image->width);
    free(rows.memory);
    return 0;
}
