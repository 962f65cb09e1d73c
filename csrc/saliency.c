/* Tangent edge energy and orientation entropy (Jurie and Schmid, section 2.1), and the dense
 * steps of the search for their maxima. */

INLINE float strength_of(uint32_t code) { return (float)(code >> 24) * (1.0f / 255); }

/* Adds each point's stamp to the map. Stamp rows are padded with zeros and read at an offset, so that
 * the map is only touched at multiples of 16: overlapping stores then forward to the next loads. */
INLINE void add_stamps(const sx_contours *contours, const sx_circle *circle, int16_t *origin, ptrdiff_t stride,
                       int reach, int span, int weighted) {
    const int rows = 2 * reach + 1;
    for (int band = 0; band * SX_BAND < contours->height; band++) {
        const int32_t *starts = contours->starts + band * (ptrdiff_t)(contours->width + 1);
        for (int i = starts[0], end = starts[contours->width]; i < end; i++) {
            const uint32_t key = contours->keys[i];
            const int left = (int)(key >> SX_KEY_COLUMN_SHIFT) - reach;
            const int top = band * SX_BAND + (int)(key >> SX_KEY_ROW_SHIFT & 7) - reach;
            const int16_t *stamp = circle->stamps + (key >> 1 & 63) * rows * span + 16 - (left & 15);
            int16_t *map = origin + top * stride + (left & ~15);
            const float strength = weighted ? strength_of(contours->codes[i]) : 1;
            for (int row = 0; row < rows; row++, map += stride, stamp += span)
                if (weighted)
                    for (int x = 0; x < span; x++) map[x] += (int16_t)(stamp[x] * (strength * strength) + 0.5f);
                else
                    for (int x = 0; x < span; x += SHORT_LANES)
                        store_short(map + x, load_short(map + x) + load_short(stamp + x));
        }
    }
}

/* `origin` is pixel (0, 0) of a zeroed map with room for whole stamps on every side. */
static void energy(const sx_contours *contours, const sx_circle *circle, int16_t *origin, ptrdiff_t stride) {
    if (circle->energy_reach == 7 && !contours->weighted) /* the paper's circle, unrolled */
        add_stamps(contours, circle, origin, stride, 7, 32, 0);
    else
        add_stamps(contours, circle, origin, stride, circle->energy_reach, circle->stamp_stride, contours->weighted);
}

/* Lists the points that can have weight, with their keys turned into table indexes and, if `weighted`,
 * their codes. One long list without zeros costs less than a short loop per band. */
INLINE int list_supporters(const sx_contours *contours, const sx_circle *circle, int x, int y, int weighted,
                           uint32_t *keys, uint32_t *codes) {
    const int reach = circle->entropy_reach;
    const int left = larger(x - reach, 0), right = smaller(x + reach + 1, contours->width);
    const int last_band = smaller(y + reach, contours->height - 1) / SX_BAND;
    int count = 0;
    for (int band = larger(y - reach, 0) / SX_BAND; band <= last_band; band++) {
        const int32_t *starts = contours->starts + band * (ptrdiff_t)(contours->width + 1);
        const uint32_t base = ((uint32_t)(x - reach) * SX_KEY_ROWS + y - band * SX_BAND - SX_KEY_ROWS / 2) << SX_KEY_ROW_SHIFT;
        int first = starts[left];
        do {
            UNROLL for (int i = first; i < first + 32; i += LANES) {
                const vuint key = (vuint)load_int(contours->keys + i) - base;
                const vfloat dx = to_float((vint)(key >> SX_KEY_COLUMN_SHIFT) - reach);
                const vfloat dy = to_float((vint)(key >> SX_KEY_ROW_SHIFT & (SX_KEY_ROWS - 1)) - SX_KEY_ROWS / 2);
                const vint near = (dx * dx + dy * dy <= circle->entropy_limit) & (lane_numbers() < starts[right] - i);
                if (weighted) store_chosen(codes + count, load_int(contours->codes + i), near);
                count += store_chosen(keys + count, (vint)key, near);
            }
        } while ((first += 32) < starts[right]);
    }
    return count;
}

INLINE float histogram_entropy(const sx_contours *contours, const sx_circle *circle, int x, int y, int weighted) {
    enum { VECTORS = 32 / LANES, ROOM = SX_KEY_ROWS * SX_KEY_ROWS };
    uint32_t keys[ROOM], codes[ROOM];
    const int count = list_supporters(contours, circle, x, y, weighted, keys, codes);
    memset(keys + count, 0, 4 * sizeof *keys); /* the table's corner, which weighs nothing */
    memset(codes + count, 0, 4 * sizeof *codes);
    float total = 0, information = 0;

    for (int first_bin = 0; first_bin < circle->bins; first_bin += 32) {
        const float *spread = circle->spread + first_bin * SX_DIRECTIONS;
        vfloat histogram[VECTORS] = {{0}};
        for (int i = 0; i < count; i += 4) {
            float w[4];
            const float *k[4];
            UNROLL for (int j = 0; j < 4; j++) {
                w[j] = circle->weights[keys[i + j] >> 1] * (weighted ? strength_of(codes[i + j]) : 1);
                k[j] = spread + (keys[i + j] & 127) * 32;
            }
            UNROLL for (int v = 0; v < 32; v += LANES)
                histogram[v / LANES] += (w[0] * load(k[0] + v) + w[1] * load(k[1] + v)) + (w[2] * load(k[2] + v) + w[3] * load(k[3] + v));
        }
        float sums[16], terms[16];
        UNROLL for (int v = 0; v < VECTORS / 2; v++) {
            const vfloat a = histogram[v], b = histogram[v + VECTORS / 2];
            store(sums + v * LANES, a + b);
            store(terms + v * LANES, a * vlog(a) + b * vlog(b));
        }
        total += sum_of_16(sums);
        information += sum_of_16(terms);
    }
    /* With h = b / S, -sum h log h = log S - sum b log b / S. */
    return total > 0 ? vlog(splat(total))[0] - information / total : 0;
}

static float entropy(const sx_contours *contours, const sx_circle *circle, int x, int y) {
    return contours->weighted ? histogram_entropy(contours, circle, x, y, 1) : histogram_entropy(contours, circle, x, y, 0);
}

/* Raises a rectangle to at least `value`; up to 15 values after each of its rows are rewritten as they are. */
static void raise_floor(int16_t *corner, ptrdiff_t stride, int width, int height, int16_t value) {
    for (int x = 0; x < width; x += 16) {
        int16_t raised[16];
        for (int16_t i = 0; i < 16; i++) raised[i] = i < (int16_t)(width - x) ? value : 0;
        for (int y = 0; y < height; y++) {
            int16_t *restrict row = corner + y * stride + x;
            _Pragma("GCC unroll 1") for (int i = 0; i < 16; i++) row[i] = row[i] > raised[i] ? row[i] : raised[i];
        }
    }
}

/* Appends `first` + i for each of the first `width` lanes i in which `values` reaches `floor`. */
INLINE int list_reached(vshort values, vshort floor, int width, int first, int32_t *places, int count) {
    uint32_t bits = short_lane_bits(values >= floor);
    if (width < SHORT_LANES) bits &= (1u << width) - 1;
    for (; bits; bits &= bits - 1) places[count++] = first + __builtin_ctz(bits);
    return count;
}

/* Lists the columns at which `values` reaches `floor`. Both rows are readable 32 values past `width`. */
static int reach_floor(const int16_t *values, const int16_t *floor, int width, int32_t *columns) {
    int count = 0;
    for (int x = 0; x < width; x += SHORT_LANES)
        count = list_reached(load_short(values + x), load_short(floor + x), width - x, x, columns, count);
    return count;
}

/* Lists 32 y + x for the places that reach `value` in a rectangle up to 32 wide. */
static int reach_value(const int16_t *corner, ptrdiff_t stride, int width, int height, int16_t value, int32_t *places) {
    int count = 0;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x += SHORT_LANES)
            count = list_reached(load_short(corner + y * stride + x), (vshort){0} + value, width - x, 32 * y + x, places, count);
    return count;
}
