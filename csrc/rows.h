/* Reading rows of an sx_image, whatever its pixel type. Outside the image its border repeats. */
#ifndef SX_ROWS_H
#define SX_ROWS_H

/* Runs the statements with `pixels` pointing at the image's own type. */
#define WITH_PIXELS(image, ...)                                    \
    if ((image)->is_float) {                                       \
        const float *restrict pixels = (image)->pixels;            \
        __VA_ARGS__                                                \
    } else {                                                       \
        const uint8_t *restrict pixels = (image)->pixels;          \
        __VA_ARGS__                                                \
    }

INLINE ptrdiff_t row_start(const sx_image *image, int y) { return clamp(y, 0, image->height - 1) * image->stride; }

/* `count` pixels from (x, y) on, of which at least one column lies inside the image. */
static void read_row(const sx_image *image, int x, int y, int count, float *restrict out) {
    const int first = larger(0, -x), end = smaller(count, image->width - x);
    const ptrdiff_t start = row_start(image, y) + x;
    const float offset = image->offset, gain = image->gain;
    WITH_PIXELS(image, for (int i = first; i < end; i++) out[i] = (pixels[start + i] - offset) * gain;)
    for (int i = 0; i < first; i++) out[i] = out[first];
    for (int i = end; i < count; i++) out[i] = out[end - 1];
}

#endif
