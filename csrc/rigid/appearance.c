/* An example's appearance against the scene's, on a square lattice of cells. */

enum { SIDE = SX_LATTICE, CELLS = SIDE * SIDE, TAPS = 4 /* to each side */ };

/* Cells with a spare row above and below, so that neighbours can be read. The outermost cells weigh nothing. */
typedef struct {
    _Alignas(64) float above[SIDE];
    float at[CELLS], below[SIDE];
} layer;

#define AT(cells) load((cells) + i)
#define FILL(cells, value) for (int i = 0; i < CELLS; i += LANES) store((cells) + i, value)
#define SUM(value)                                                  \
    ({                                                              \
        vfloat sums[32 / LANES] = {{0}};                            \
        for (int row = 0; row < CELLS; row += 32)                   \
            UNROLL for (int k = 0; k < 32 / LANES; k++) {           \
                const int i = row + k * LANES;                      \
                sums[k] += (value);                                 \
            }                                                       \
        sum_of_16((float *)sums) + sum_of_16((float *)sums + 16);   \
    })
#define TINY 1e-20f

INLINE vfloat squared(vfloat v) { return v * v; }
INLINE vfloat positive(vfloat v) { return vmax(v, splat(0)); }
INLINE vfloat cell_columns(int i) { return to_float(lane_numbers() + i % SIDE); }
INLINE void clear_rims(layer *cells) {
    memset(cells->above, 0, sizeof cells->above), memset(cells->below, 0, sizeof cells->below);
}

INLINE vfloat bilinear(const sx_image *image, int top, vfloat x, vfloat y) {
    const int width = image->width, stride = (int)image->stride;
    const vint column = truncated(vmin(x, splat(width - 2))), row = truncated(vmin(y, splat(image->height - 2)));
    const vfloat across = x - to_float(column), down = y - to_float(row);
    vfloat rows[2];
    UNROLL for (int k = 0; k < 2; k++) {
        const vint start = (row - top + k) * stride;
        vfloat left, right;
        if (image->is_float) {
            const float *pixels = (const float *)image->pixels + top * image->stride;
            left = (vfloat)gather(pixels, 4 * (start + column)), right = (vfloat)gather(pixels + 1, 4 * (start + column));
        } else { /* four bytes are read at once, and none may lie past the row's end */
            const vint first = choose_int(column > width - 4, (vint){0} + (width - 4), column);
            const vint bytes = gather((const uint8_t *)image->pixels + top * image->stride, start + first) >> 8 * (column - first);
            left = to_float(bytes & 255), right = to_float(bytes >> 8 & 255);
        }
        rows[k] = left + across * (right - left);
    }
    return (rows[0] + down * (rows[1] - rows[0]) - image->offset) * image->gain;
}

/* `to` takes a cell's column and row to an image of at least 4 x 2 pixels. `framed` is 1 for cells within it. */
static void sample_lattice(const sx_image *image, const float to[6], float *values, float *framed) {
    const float last_x = image->width - 1, last_y = image->height - 1;
    const int top = (int)fmaxf(fminf(to[5] - SIDE * (fabsf(to[3]) + fabsf(to[4])), last_y - 1), 0);
    for (int i = 0; i < CELLS; i += LANES) {
        const vfloat x = to[0] * cell_columns(i) + (to[1] * (i / SIDE) + to[2]);
        const vfloat y = to[3] * cell_columns(i) + (to[4] * (i / SIDE) + to[5]);
        store(framed + i, choose((x > -1.0f) & (y > -1.0f) & (x < last_x + 1) & (y < last_y + 1), splat(1), splat(0)));
        store(values + i, bilinear(image, top, vmin(positive(x), splat(last_x)), vmin(positive(y), splat(last_y))));
    }
}

static void gaussian_taps(float variance, float taps[TAPS + 1]) {
    const float ratio = vgaussian(splat(1 / sqrtf(fmaxf(variance, 0.01f))))[0];
    float total = taps[0] = 1, factor = ratio;
    for (int k = 1; k <= TAPS; k++, factor *= ratio * ratio) total += 2 * (taps[k] = taps[k - 1] * factor + 1e-9f);
    for (int k = 0; k <= TAPS; k++) taps[k] /= total;
}

/* A Gaussian of these variances across and down. `to` may be `from`. */
static void blur(const float *from, const float variances[2], float *to) {
    float across[TAPS + 1], down[TAPS + 1], rows[SIDE][SIDE + 2 * TAPS];
    gaussian_taps(variances[0], across), gaussian_taps(variances[1], down);
    for (int y = 0; y < SIDE; y++) {
        for (int x = 0; x < SIDE; x += LANES) {
            vfloat sum = down[0] * load(from + y * SIDE + x);
            UNROLL for (int k = 1; k <= TAPS; k++)
                sum += down[k] * (load(from + larger(y - k, 0) * SIDE + x) + load(from + smaller(y + k, SIDE - 1) * SIDE + x));
            store(rows[y] + TAPS + x, sum);
        }
        UNROLL for (int k = 0; k < TAPS; k++) rows[y][k] = rows[y][TAPS], rows[y][TAPS + SIDE + k] = rows[y][TAPS + SIDE - 1];
    }
    for (int i = 0; i < CELLS; i += LANES) {
        const float *at = rows[i / SIDE] + TAPS + i % SIDE;
        vfloat sum = across[0] * load(at);
        UNROLL for (int k = 1; k <= TAPS; k++) sum += across[k] * (load(at - k) + load(at + k));
        store(to + i, sum);
    }
}

/* Gives the cells a mean of 0 and a deviation of 1 under weights that sum to 1. Returns the factor. */
static float standardise(float *cells, const float *weights) {
    const float mean = SUM(AT(weights) * AT(cells));
    const float factor = 1 / sqrtf(SUM(AT(weights) * squared(AT(cells) - mean)) + TINY);
    FILL(cells, vmin(vmax((AT(cells) - mean) * factor, splat(-1e3f)), splat(1e3f)));
    return factor;
}

/* The mixture of the scene's channels that follows the example best, whichever way their tones run. */
static void project(const sx_view *view, const float *example, const float *weights, float *out) {
    float shares[3], length = TINY;
    for (int c = 0; c < view->channels; c++) {
        const float first = view->tones[c][CELLS / 2];
        shares[c] = SUM(AT(weights) * AT(example) * (AT(view->tones[c]) - first));
        length += fabsf(shares[c]);
    }
    FILL(out, splat(0));
    for (int c = 0; c < view->channels; c++) FILL(out, AT(out) + shares[c] / length * AT(view->tones[c]));
}

/* A cut-out lies on whatever tone the scene has: regress the scene on its picture and on its transparency. */
static void lay_on_background(const sx_view *view, const float *transparency, const float *weights, float *example) {
    float clear[CELLS];
    memcpy(clear, transparency, sizeof clear);
    standardise(clear, weights), standardise(example, weights);
    const float shared = 0.98f * SUM(AT(weights) * AT(example) * AT(clear));
    const float with_example = SUM(AT(weights) * AT(example) * AT(view->tones[0]));
    const float with_clear = SUM(AT(weights) * AT(clear) * AT(view->tones[0]));
    const float own = with_example - shared * with_clear, other = with_clear - shared * with_example;
    const float ratio = fminf(fmaxf(other * own / (own * own + TINY), -2), 2);
    FILL(example, AT(example) + ratio * AT(clear));
}

typedef struct {
    layer example, scene;   /* blurred alike and standardised */
    float weights[CELLS];   /* the body, as far as it is in the frame; they sum to 1 */
    float residual[CELLS];  /* of the two before the blur */
} pair;

/* Returns the normalised cross-correlation. */
static float correlate(const float *layers, const sx_view *view, pair *p) {
    const float *body = layers + SX_BODY * CELLS;
    float example[CELLS], scene[CELLS];
    const float share = 1 / (SUM(AT(body) * AT(view->framed)) + TINY);
    FILL(p->weights, AT(body) * AT(view->framed) * share);
    memcpy(example, layers + SX_PICTURE * CELLS, sizeof example);
    if (view->is_cut_out) lay_on_background(view, layers + SX_TRANSPARENCY * CELLS, p->weights, example);
    clear_rims(&p->example), clear_rims(&p->scene);
    blur(example, view->example_blur, p->example.at);
    const float example_factor = standardise(p->example.at, p->weights);
    project(view, p->example.at, p->weights, scene);
    blur(scene, view->scene_blur, p->scene.at);
    const float scene_factor = standardise(p->scene.at, p->weights);
    FILL(p->residual, (AT(scene) - scene[CELLS / 2]) * scene_factor - AT(example) * example_factor);
    return SUM(AT(p->weights) * AT(p->example.at) * AT(p->scene.at));
}

INLINE vfloat slope_x(const layer *cells, int i) { return load((const float *)cells + SIDE + i + 1) - load((const float *)cells + SIDE + i - 1); }
INLINE vfloat slope_y(const layer *cells, int i) { return load((const float *)cells + 2 * SIDE + i) - load((const float *)cells + i); }

/* The greatest of a cell and its four neighbours. */
INLINE vfloat nearby(const layer *cells, int i) {
    const float *at = (const float *)cells + SIDE + i;
    return vmax(vmax(vmax(load(at - 1), load(at + 1)), vmax(load(at - SIDE), load(at + SIDE))), load(at));
}

/* The normal equations of one step of efficient second-order minimisation (Benhimane and Malis), for moves of
 * the unit contour: x, y, angle, radius, stretch and shear. Returns the correlation before the step. */
static float lattice_equations(const float *layers, const sx_view *view, const float frame[4], int unknowns,
                               float sums[6][7]) {
    pair p;
    _Alignas(64) float slopes[7][CELLS];
    const float correlation = correlate(layers, view, &p);
    for (int i = 0; i < CELLS && unknowns; i += LANES) {
        const vfloat error = AT(p.example.at) - AT(p.scene.at), root = vsqrt(AT(p.weights) / (1 + squared(error)));
        const vfloat gx = root * (slope_x(&p.example, i) + slope_x(&p.scene, i)) * (0.25f / frame[2]);
        const vfloat gy = root * (slope_y(&p.example, i) + slope_y(&p.scene, i)) * (0.25f / frame[3]);
        const vfloat x = frame[0] + frame[2] * cell_columns(i), y = splat(frame[1] + frame[3] * (i / SIDE));
        const vfloat row[] = {gx, gy, gy * x - gx * y, gx * x + gy * y, gx * x - gy * y, gx * y + gy * x, root * error};
        UNROLL for (int j = 0; j < 7; j++) store(slopes[j] + i, row[j]);
    }
    for (int j = 0; j < unknowns; j++) {
        for (int k = 0; k <= j; k++) sums[j][k] = sums[k][j] = dot(slopes[j], slopes[k], CELLS);
        sums[j][6] = dot(slopes[j], slopes[6], CELLS);
    }
    return correlation;
}

/* The share of the ink whose residual is near the commonest one, which a few steps of mean shift find. */
static float evenness(const pair *p, const float *ink, const float *framed, float width) {
    float weights[CELLS], total = 0;
    FILL(weights, AT(ink) * AT(framed));
    const float whole = total = SUM(AT(weights)) + TINY;
    for (int step = 2; step >= 0; step--) {
        const float centre = SUM(AT(weights) * AT(p->residual)) / total, per_width = 1 / (width * (1 + step));
        FILL(weights, AT(ink) * AT(framed) / squared(1 + vmin(squared((AT(p->residual) - centre) * per_width), splat(1e6f))));
        total = SUM(AT(weights)) + TINY;
    }
    return total / whole;
}

static void compare(const float *layers, const sx_view *view, sx_likeness *out) {
    pair p;
    layer own, seen; /* gradient magnitudes */
    const float *w = p.weights, *surround = layers + SX_SURROUND * CELLS, wide[] = {2.25f, 2.25f};
    out->correlation = correlate(layers, view, &p);
    clear_rims(&own), clear_rims(&seen);
    FILL(own.at, vsqrt(squared(slope_x(&p.example, i)) + squared(slope_y(&p.example, i))));
    FILL(seen.at, vsqrt(squared(slope_x(&p.scene, i)) + squared(slope_y(&p.scene, i))));
    const float own_total = SUM(AT(w) * AT(own.at)) + TINY, own_energy = SUM(AT(w) * squared(AT(own.at))) + TINY;
    const float edge = own_energy / own_total, gain = SUM(AT(w) * AT(own.at) * AT(seen.at)) / own_energy + 1e-3f;
    FILL(seen.at, AT(seen.at) * (1 / gain));

    const float flat = 0.15f * edge; /* gentler slopes fade out of the comparison of directions */
    out->shading = SUM(AT(w) * (slope_x(&p.example, i) * slope_x(&p.scene, i) + slope_y(&p.example, i) * slope_y(&p.scene, i))
                       / ((AT(own.at) + flat) * (AT(seen.at) + flat)))
                   / (gain * SUM(AT(w) * squared(AT(own.at) / (AT(own.at) + flat))) + TINY);
    out->extra_ink = SUM(AT(w) * positive(AT(seen.at) - nearby(&own, i))) / (SUM(AT(w) * AT(seen.at)) + TINY);
    out->missing_ink = SUM(AT(w) * positive(0.6f * AT(own.at) - nearby(&seen, i))) / (0.6f * own_total);
    out->surroundings = SUM(AT(surround) * vsqrt(vmin(positive(AT(seen.at) - AT(own.at)) * (1 / edge), splat(1))))
                        / (SUM(AT(surround)) + TINY);
    out->evenness = evenness(&p, layers + SX_INK * CELLS, view->framed, 0.25f * gain * edge);

    float patches[CELLS];
    vfloat worst = {0};
    FILL(patches, AT(layers + SX_BODY * CELLS) * AT(view->framed) * positive(AT(own.at) - AT(seen.at)) * (1 / edge));
    blur(patches, wide, patches);
    for (int i = 0; i < CELLS; i += LANES) worst = vmax(worst, AT(patches));
    out->worst_patch = 0;
    for (int k = 0; k < LANES; k++) out->worst_patch = fmaxf(out->worst_patch, worst[k]);

    blur(p.example.at, wide, p.example.at), blur(p.scene.at, wide, p.scene.at);
    standardise(p.example.at, w), standardise(p.scene.at, w);
    out->coarse_correlation = SUM(AT(w) * AT(p.example.at) * AT(p.scene.at));

    const float *ink = layers + SX_INK * CELLS;
    FILL(p.residual, splat(0));
    for (int c = 0; c < view->shared_channels; c++)
        FILL(p.residual, AT(p.residual) + squared(AT(view->tones[c]) - AT(layers + (SX_TONES + c) * CELLS)));
    out->tone_gap = SUM(AT(ink) * AT(view->framed) * vsqrt(AT(p.residual))) / (SUM(AT(ink) * AT(view->framed)) + TINY);
}
