/* Gradients of a smoothed level, thinned to their maxima. */

typedef struct {
    float *x, *y, *magnitude;
} gradient_row;

typedef struct {
    vfloat x, y;
} vector_pair;

/* Deriche's numerators: a central difference along the axis, and (side, 1 - 2 side, side) across it. */
INLINE vector_pair gradient(const float *above, ptrdiff_t stride, float side) {
    const float *row = above + stride, *below = row + stride;
    const float outer = side / 2, inner = 0.5f - side;
    const vfloat falling = load(below + 2) - load(above), rising = load(above + 2) - load(below);
    return (vector_pair){inner * (load(row + 2) - load(row)) + outer * (falling + rising),
                         inner * (load(below + 1) - load(above + 1)) + outer * (falling - rising)};
}

INLINE void grey_gradients(const sx_level level, int y, gradient_row out) {
    for (int x = 0; x < level.width + 2; x += LANES) {
        const vector_pair g = gradient(level.brightness + y * level.stride + x, level.stride, level.side);
        store(out.x + x, g.x);
        store(out.y + x, g.y);
        store(out.magnitude + x, vsqrt(g.x * g.x + g.y * g.y));
    }
}

/* Di Zenzo's gradient: the main eigenvector of the channels' summed structure tensors. Its sign is that of
 * brightness with a little chroma, so that it agrees with a grey picture's, and is steady between equally
 * bright colours. Some pair of hues must tie; with these shares it is violet against yellowish green. */
INLINE void colour_gradients(const sx_level level, int y, const float *floors, gradient_row out) {
    const float red_share = 0.16f, blue_share = -0.07f;
    for (int x = 0; x < level.width + 2; x += LANES) {
        const ptrdiff_t at = y * level.stride + x;
        const vector_pair g = gradient(level.brightness + at, level.stride, level.side);
        const vector_pair r = gradient(level.chroma[0] + at, level.stride, level.side);
        const vector_pair b = gradient(level.chroma[1] + at, level.stride, level.side);
        const vfloat cxx = r.x * r.x + b.x * b.x, cyy = r.y * r.y + b.y * b.y, floor = load(floors + x);
        const vfloat kept = vmax(1.0f - floor * floor / (cxx + cyy + 1e-30f), splat(0));
        const vfloat xx = g.x * g.x + kept * cxx, yy = g.y * g.y + kept * cyy;
        const vfloat xy = g.x * g.y + kept * (r.x * r.y + b.x * b.y), half = 0.5f * (xx - yy);
        const vfloat root = vsqrt(half * half + xy * xy);
        const vfloat gx = choose(half > 0.0f, root + half, xy), gy = choose(half > 0.0f, xy, root - half);
        const vfloat rise = gx * (g.x + kept * (red_share * r.x + blue_share * b.x))
                          + gy * (g.y + kept * (red_share * r.y + blue_share * b.y));
        const vint sign = (vint)rise & INT32_MIN;
        store_int(out.x + x, (vint)gx ^ sign);
        store_int(out.y + x, (vint)gy ^ sign);
        store(out.magnitude + x, vsqrt(0.5f * (xx + yy) + root));
    }
}

/* The cells under one row of a level, from column -1 on. They are copied when the row of cells changes. */
typedef struct {
    const float *cells;
    float *values;
    int row;
} cell_row;

INLINE int cell_at(double origin, double pace, int pixel, int count) {
    return clamp((int)(origin + pixel * pace), 0, count - 1);
}

INLINE const float *cells_under(cell_row *line, const sx_thresholds *map, const int32_t *columns, int count, int y) {
    const int row = cell_at(map->y, map->pace, y, map->rows);
    if (row != line->row)
        for (int x = 0; x < count; x += LANES)
            store_int(line->values + x, gather(line->cells + (size_t)row * map->columns, load_int(columns + x)));
    line->row = row;
    return line->values;
}

/* The brightness is overwritten: position (x, y) gets the code of level pixel (x, y) where that is a candidate.
 * Bit r of byte x in a band of `weak` or `strong` marks a maximum over `low` or `high` in row r. */
INLINE int thin_level(const sx_level level, const sx_thresholds *thresholds, const int is_local, uint8_t *weak,
                      uint8_t *strong, ptrdiff_t band_stride) {
    const int width = level.width, height = level.height;
    const float low = thresholds->low, high = thresholds->high, full = thresholds->full;
    const size_t span = round_up(width, LANES) + 16;
    void *memory = calloc(1, 64 + (is_local ? 13 : 10) * span * sizeof(float));
    if (!memory) return -1;
    float *scratch = aligned(memory);
    int32_t *marks = (int32_t *)(scratch + 9 * span), *columns = marks + span;
    gradient_row rows[3];
    for (int i = 0; i < 3; i++)
        rows[i] = (gradient_row){scratch + 3 * i * span, scratch + (3 * i + 1) * span, scratch + (3 * i + 2) * span};
    cell_row units = {thresholds->units, NULL, -1}, floors = {thresholds->chroma_floors, NULL, -1};
    if (is_local) {
        units.values = scratch + 11 * span, floors.values = scratch + 12 * span;
        for (int x = 0; x < width + 2; x++)
            columns[x] = (int)sizeof(float) * cell_at(thresholds->x, thresholds->pace, x - 1, thresholds->columns);
    }

    for (int y = -2; y < height; y++) {
        const gradient_row above = rows[(y + 3) % 3], row = rows[(y + 4) % 3], below = rows[(y + 2) % 3];
        if (is_local && level.chroma[0])
            colour_gradients(level, y + 2, cells_under(&floors, thresholds, columns, width + 2, y + 1), below);
        else
            grey_gradients(level, y + 2, below);
        if (y < 0) continue;
        const int bit = 1 << y % SX_BAND;
        const float *unit_row = is_local ? cells_under(&units, thresholds, columns, width + 2, y) : NULL;
        for (int x = 0; x < width; x += LANES) {
            /* Comparing along the nearer axis gives contours one pixel thick, and a parabola through
             * the same three magnitudes places them between pixels. */
            vfloat gx = load(row.x + x + 1), gy = load(row.y + x + 1), magnitude = load(row.magnitude + x + 1);
            vint sideways = vabs(gx) > vabs(gy);
            vfloat rise = magnitude - choose(sideways, load(row.magnitude + x), load(above.magnitude + x + 1));
            vfloat fall = magnitude - choose(sideways, load(row.magnitude + x + 2), load(below.magnitude + x + 1));
            vfloat unit = is_local ? load(unit_row + x + 1) : splat(1);
            /* A ramp's magnitudes differ only by rounding, which makes no maximum. */
            vint peak = (rise > 0.0f) & (fall >= 0.0f) & (magnitude > low * unit) & (rise + fall > 1e-3f * magnitude);
            if (!lane_bits(peak)) continue;
            store_int(marks + x, load_int(marks + x) | (peak & (bit | ((magnitude > high * unit) & (bit << 8)))));

            vfloat shift = choose(peak, (rise - fall) / (rise + fall), splat(0));
            vint offset = truncated(shift * (SX_OFFSET_STEPS / 2) + 32.5f) & 63;
            vint angle = truncated(vturns(gy, gx) * (float)SX_ANGLE_STEPS + (SX_ANGLE_STEPS + 0.5f));
            vint strength = truncated(vmin(magnitude * (255.0f / (full * unit)) + 0.5f, splat(255)));
            vint offsets = choose_int(sideways, offset << 12 | 32 << 18, offset << 18 | 32 << 12);
            vint code = (vint)((vuint)strength << 24) | offsets | (angle & (SX_ANGLE_STEPS - 1));
            store_int(level.brightness + y * level.stride + x, code);
        }
        if (y % SX_BAND == SX_BAND - 1 || y == height - 1) {
            uint8_t *restrict weak_band = weak + y / SX_BAND * band_stride;
            uint8_t *restrict strong_band = strong + y / SX_BAND * band_stride;
            for (int x = 0; x < width; x++) {
                weak_band[x] = (uint8_t)marks[x];
                strong_band[x] = (uint8_t)(marks[x] >> 8);
            }
            memset(marks, 0, span * sizeof *marks);
        }
    }
    free(memory);
    return 0;
}

static int thin(const sx_level *level, const sx_thresholds *thresholds, uint8_t *weak, uint8_t *strong, ptrdiff_t band_stride) {
    return thresholds->units ? thin_level(*level, thresholds, 1, weak, strong, band_stride)
                             : thin_level(*level, thresholds, 0, weak, strong, band_stride);
}
