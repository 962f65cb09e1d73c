/* One channel from interleaved RGB, as weights of G, R - G and B - G: a grey pixel then has no rounding error. */

static void mix_bytes(const uint8_t *restrict rgb, ptrdiff_t count, const int32_t weights[4], uint8_t *restrict out) {
    const int32_t green = weights[0], red = weights[1], blue = weights[2], offset = weights[3]; /* in 65536ths */
    for (ptrdiff_t i = 0; i < count; i++) {
        const int32_t r = rgb[3 * i], g = rgb[3 * i + 1], b = rgb[3 * i + 2];
        out[i] = (uint8_t)((green * g + red * (r - g) + blue * (b - g) + offset) >> 16);
    }
}

static void mix_floats(const float *restrict rgb, ptrdiff_t count, const float weights[3], float *restrict out) {
    const float green = weights[0], red = weights[1], blue = weights[2];
    for (ptrdiff_t i = 0; i < count; i++) {
        const float r = rgb[3 * i], g = rgb[3 * i + 1], b = rgb[3 * i + 2];
        out[i] = green * g + red * (r - g) + blue * (b - g);
    }
}
