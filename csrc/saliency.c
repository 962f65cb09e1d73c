/* Tangent edge energy and orientation entropy (Jurie and Schmid, section 2.1). */

INLINE float strength_of(uint32_t code) { return (float)(code >> 24) * (1.0f / 255); }

INLINE void add_row(int16_t *to, const int16_t *from, int span, int weighted, float gain) {
    if (weighted)
        for (int x = 0; x < span; x++) to[x] += (int16_t)(from[x] * gain + 0.5f);
    else
        for (int x = 0; x < span; x += SHORT_LANES) store_short(to + x, load_short(to + x) + load_short(from + x));
}

/* Adds each point's stamp to the map. The points of 16 columns of a band first meet in a block of their own, which
 * stays aligned because stamp rows are padded with zeros and read at an offset. */
INLINE void add_stamps(sx_contours contours, const int16_t *stamps, int16_t *origin, ptrdiff_t stride, int reach, int span,
                       int weighted) {
    int16_t block[(2 * SX_ENERGY_REACH + SX_BAND) * 64] __attribute__((aligned(64)));
    const int rows = 2 * reach + SX_BAND, size = (reach + 1) * span;
    memset(block, 0, rows * span * sizeof *block);
    for (int band = 0; band * SX_BAND < contours.height; band++) {
        const int32_t *starts = contours.starts + band * (ptrdiff_t)(contours.width + 1);
        for (int left = 0; left < contours.width; left += 16) {
            const int first = starts[left], end = starts[smaller(left + 16, contours.width)];
            if (first == end) continue;
            for (int i = first; i < end; i++) {
                const uint32_t key = contours.keys[i];
                const int16_t *shifted = stamps + 16 - (key >> SX_KEY_COLUMN_SHIFT & 15);
                /* Above its middle, a stamp is the lower half of its mirror image's. */
                const int16_t *below = shifted + (key >> 1 & 63) * size, *above = shifted + (-(key >> 1) & 63) * size;
                int16_t *middle = block + ((key >> SX_KEY_ROW_SHIFT & 7) + reach) * span;
                const float strength = weighted ? strength_of(contours.codes[i]) : 1;
                _Pragma("GCC unroll 8") for (int dy = 0; dy <= reach; dy++) {
                    add_row(middle + dy * span, below + dy * span, span, weighted, strength * strength);
                    if (dy) add_row(middle - dy * span, above + dy * span, span, weighted, strength * strength);
                }
            }
            int16_t *corner = origin + (band * SX_BAND - reach) * stride + left - reach;
            _Pragma("GCC unroll 22") for (int row = 0; row < rows; row++)
                for (int x = 0; x < span; x += SHORT_LANES) {
                    int16_t *to = corner + row * stride + x;
                    store_short(to, load_short(to) + load_short(block + row * span + x));
                    store_short(block + row * span + x, (vshort){0});
                }
        }
    }
}

/* `origin` is pixel (0, 0) of a zeroed map of whole bands, with room for whole stamps on every side. */
static void energy(const sx_contours *contours, const sx_circle *circle, int16_t *origin, ptrdiff_t stride) {
    if (circle->energy_reach == 7 && !contours->weighted) /* the paper's circle, unrolled */
        add_stamps(*contours, circle->stamps, origin, stride, 7, 32, 0);
    else
        add_stamps(*contours, circle->stamps, origin, stride, circle->energy_reach, circle->stamp_stride, contours->weighted);
}

enum {
    GROUP = 8,                            /* points that are added in one step */
    ENOUGH = 640, MOST_SUPPORTERS = 2048, /* points in a batch, and within the widest circle that settings allow */
    LISTED = ENOUGH + MOST_SUPPORTERS + 32
};

/* Appends the points that can have weight at a pixel, each as 8 times its place in `weights` doubled, which ends in the
 * low 7 bits of its key; then pads them to whole groups with places that weigh nothing. */
INLINE int list_supporters(const sx_contours *contours, const sx_circle *circle, sx_pixel at, int weighted, int count,
                           uint32_t *places, uint32_t *codes) {
    const int reach = circle->entropy_reach, side = 2 * reach + 1;
    const int left = larger(at.x - reach, 0), right = smaller(at.x + reach + 1, contours->width);
    const int last_band = (unsigned)smaller(at.y + reach, contours->height - 1) / SX_BAND;
    const vshort strides = (vshort)((vint){0} + (side * SX_DIRECTIONS << 16 | SX_DIRECTIONS));
    const int middle = (1 + reach * side + reach) * SX_DIRECTIONS;
    for (int band = larger(at.y - reach, 0) / SX_BAND; band <= last_band; band++) {
        const int32_t *starts = contours->starts + band * (ptrdiff_t)(contours->width + 1);
        const vushort centre = (vushort)((vuint){0} + ((uint32_t)at.x << 16 | (uint16_t)(at.y - band * SX_BAND)));
        const int end = starts[right];
        int first = starts[left];
        do {
            UNROLL for (int i = first; i < first + 32; i += LANES) {
                const vuint key = (vuint)load_int(contours->keys + i);
                const vuint pixel = key >> SX_KEY_COLUMN_SHIFT << 16 | (key >> SX_KEY_ROW_SHIFT & 7);
                const vshort apart = (vshort)((vushort)pixel - centre); /* dy and dx, side by side */
                const vint near = (paired_products(apart, apart) <= circle->entropy_limit) & (lane_numbers() < end - i);
                if (weighted) store_chosen(codes + count, load_int(contours->codes + i), near);
                count += store_chosen(places + count, 8 * (paired_products(apart, strides) + ((vint)(key & 127) + middle)), near);
            }
        } while ((first += 32) < end);
    }
    memset(places + count, 0, GROUP * sizeof *places);
    if (weighted) memset(codes + count, 0, GROUP * sizeof *codes);
    return (count + GROUP - 1) & -GROUP;
}

/* Works on as many of the pixels as fill a batch, and returns their number. All their points go into one
 * running histogram, whose differences are the pixels' own: a loop per pixel would end unpredictably. */
INLINE int entropy_batch(const sx_contours *contours, const sx_circle *circle, const sx_pixel *pixels, int count,
                         int weighted, int32_t *out) {
    enum { VECTORS = 32 / SHORT_LANES, BATCH = 16 };
    uint32_t places[LISTED], codes[LISTED];
    uint32_t ends[BATCH + 1] = {0};
    int32_t totals[BATCH] = {0}, terms[BATCH] = {0}, taken = 0;
    for (; taken < smaller(count, BATCH) && ends[taken] < ENOUGH; taken++)
        ends[taken + 1] = list_supporters(contours, circle, pixels[taken], weighted, ends[taken], places, codes);

    for (int first_bin = 0; first_bin < circle->bins; first_bin += 32) {
        const int16_t *spread = circle->spread + first_bin * SX_DIRECTIONS;
        vushort running[LISTED / GROUP][VECTORS], sums[VECTORS] = {{0}};
        for (size_t first = 0;; first += GROUP) {
            UNROLL for (int v = 0; v < VECTORS; v++) running[first / GROUP][v] = sums[v];
            if (first == ends[taken]) break;
            UNROLL for (size_t i = first; i < first + GROUP; i++) {
                int16_t w = circle->weights[places[i] >> 4];
                if (weighted) w = (int16_t)(w * strength_of(codes[i]));
                UNROLL for (int v = 0; v < VECTORS; v++)
                    sums[v] += scaled_products((vshort){0} + w, load_short(spread + (size_t)(places[i] & 8 * 127) * 4 + v * SHORT_LANES));
            }
        }
        for (int i = 0; i < taken; i++) {
            vint total = {0}, term = {0};
            UNROLL for (int v = 0; v < VECTORS; v++) {
                const vuint pairs = (vuint)(running[ends[i + 1] / GROUP][v] - running[ends[i] / GROUP][v]);
                const vint even = (vint)(pairs & 65535), odd = (vint)(pairs >> 16);
                const vfloat a = to_float(even), b = to_float(odd);
                total += even + odd;
                term += truncated(16 * (a * vlog(a) + b * vlog(b)));
            }
            totals[i] += sum_of_lanes(total);
            terms[i] += sum_of_lanes(term);
        }
    }
    for (int i = 0; i < BATCH; i += LANES) {
        /* With h = b / S, -sum h log h = log S - sum b log b / S. */
        const vfloat total = vmax(to_float(load_int(totals + i)), splat(1));
        const vfloat entropy = vlog(total) - to_float(load_int(terms + i)) / (16 * total);
        store_int(terms + i, truncated(vmin(vmax(entropy * circle->entropy_steps + 0.5f, splat(0)), splat(SX_FULL_ENTROPY))));
    }
    memcpy(out, terms, sizeof terms);
    return taken;
}

/* `out` receives the pixels' entropies, up to SX_FULL_ENTROPY, and has room for 16 more. */
static void entropies(const sx_contours *contours, const sx_circle *circle, const sx_pixel *pixels, int count, int32_t *out) {
    const sx_contours points = *contours; /* copies, which no store can touch, stay in registers */
    const sx_circle tables = *circle;
    for (int done = 0; done < count;)
        if (points.weighted || tables.entropy_reach != 8 || tables.bins != 32)
            done += entropy_batch(&points, &tables, pixels + done, count - done, points.weighted, out + done);
        else /* the paper's circle, which the compiler now knows */
            done += entropy_batch(&points, &tables, pixels + done, count - done, 0, out + done);
}
