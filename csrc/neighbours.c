/* The contour points around a position, in Cartesian and polar form. */

INLINE vfloat store_position(const sx_neighbours *out, int at, vfloat x, vfloat y) {
    const vfloat distance = vsqrt(x * x + y * y);
    store(out->x + at, x);
    store(out->y + at, y);
    store(out->distance + at, distance);
    store(out->log_distance + at, vlog(distance));
    store(out->bearing + at, vturns(y, x));
    return distance;
}

/* Lists a superset of the points within `reach` of (x, y); those beyond it have weight 0. */
static int neighbours(const sx_contours *contours, float x, float y, float reach, const sx_neighbours *out) {
    const int width = contours->width, last_row = contours->height - 1;
    const int first_band = clamp((int)(y - reach + 0.5f), 0, last_row) / SX_BAND;
    const int last_band = clamp((int)(y + reach + 0.5f), 0, last_row) / SX_BAND;
    int count = 0;

    /* A large level has left the cache by now; this way its bands arrive together. */
    for (int band = first_band; band <= last_band; band++) {
        const int middle = contours->starts[band * (ptrdiff_t)(width + 1) + clamp((int)x, 0, width)];
        __builtin_prefetch(contours->keys + middle);
        __builtin_prefetch(contours->codes + middle);
    }
    for (int band = first_band; band <= last_band; band++) {
        const float top = band * SX_BAND - y, gap = top > 0.5f ? top - 0.5f : top < -7.5f ? -7.5f - top : 0;
        const float half_chord = gap < reach ? sqrtf(reach * reach - gap * gap) : 0;
        const int32_t *starts = contours->starts + band * (ptrdiff_t)(width + 1);
        const int first = starts[clamp((int)(x - half_chord + 0.5f), 0, width)];
        const int end = starts[clamp((int)(x + half_chord + 1.5f), 0, width)];
        for (int i = first, at = count; i < end; i += LANES, at += LANES) {
            const vuint key = (vuint)load_int(contours->keys + i), code = (vuint)load_int(contours->codes + i);
            const vfloat column = to_float((vint)(key >> SX_KEY_COLUMN_SHIFT));
            const vfloat row = to_float((vint)(key >> SX_KEY_ROW_SHIFT & 7));
            const vfloat dx = (column - x) + to_float((vint)(code >> 12 & 63) - 32) * (1.0f / SX_OFFSET_STEPS);
            const vfloat dy = (row + top) + to_float((vint)(code >> 18 & 63) - 32) * (1.0f / SX_OFFSET_STEPS);
            const vfloat distance = store_position(out, at, dx, dy);
            const vfloat weight = contours->weighted ? to_float((vint)(code >> 24)) * (1.0f / 255) : splat(1);
            store(out->angle + at, to_float((vint)code & (SX_ANGLE_STEPS - 1)) * (1.0f / SX_ANGLE_STEPS));
            store(out->weight + at, choose(distance <= reach, weight, splat(0)));
        }
        count += end - first;
    }
    return count;
}
