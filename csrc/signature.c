/* Joint shape spectra at four scales, on a patch in which the image's content is round and of one size.
 *
 * The finest scale lives on the whole patch and the others on every second pixel, where all are sampled.
 * Every measurement is unchanged by turning or mirroring the patch. */

enum {
    SCALES = 4,
    PATCH_REACH = 84, /* from the centre to the side: the window, and room for derivatives */
    PATCH_SIDE = 2 * PATCH_REACH + 1,
    HALF_SIDE = PATCH_REACH + 1,
    PATCH_STRIDE = 256,
    MOST_SAMPLES = 5120,
    MOST_TAPS = 14
};

#define FINEST_SIGMA 1.2f
#define FINEST_VARIANCE 2.0f /* that sigma, with the blur that pixels and resampling usually leave */
#define WINDOW_RADIUS (1.65f * SX_PATCH_RADIUS)
#define WINDOW_FADE (0.8f * SX_PATCH_RADIUS)

typedef float samples[MOST_SAMPLES];

/* One scale's measurements, each from 0 to 1, and its gradient and Hessian axis as unit vectors. */
typedef struct {
    samples weight, shape, curvedness, steepness, gradient[2], axis[2];
} measurements;

typedef struct {
    float patch[PATCH_SIDE * PATCH_STRIDE], blurred[PATCH_SIDE * PATCH_STRIDE], rows[6][PATCH_STRIDE];
    samples window, ring, derivatives[5], gradients_agree, axes_agree;
    measurements scales[SCALES];
    int32_t columns[MOST_SAMPLES], row_ends[HALF_SIDE];
    int count;
} workspace;

INLINE vfloat unit(vfloat value) { return vmin(vmax(value, splat(0)), splat(1)); }

INLINE vfloat spline(vfloat before, vfloat middle, vfloat after, vfloat offset) {
    return middle + 0.5f * (offset * (after - before) + (0.25f + offset * offset) * ((before + after) - (middle + middle)));
}

/* One row of the patch. A quadratic B-spline blurs by the same amount wherever it falls between pixels,
 * which linear interpolation does not. The image has a margin of one pixel. */
static void patch_row(const sx_image *image, const float *xs, const float *ys, float *restrict out) {
    const int stride = (int)image->stride;
    for (int i = 0; i < PATCH_SIDE; i += LANES) {
        const vfloat x = vmin(vmax(load(xs + i), splat(1)), splat(image->width - 2));
        const vfloat y = vmin(vmax(load(ys + i), splat(1)), splat(image->height - 2));
        const vint column = truncated(x + 0.5f), row = truncated(y + 0.5f), places = 4 * ((row - 1) * stride + column - 1);
        const vfloat dx = x - to_float(column), dy = y - to_float(row);
        vfloat lines[3];
        UNROLL for (int k = 0; k < 3; k++) {
            const float *line = (const float *)image->pixels + k * stride;
            const vint a = gather(line, places), b = gather(line + 1, places), c = gather(line + 2, places);
            lines[k] = spline((vfloat)a, (vfloat)b, (vfloat)c, dx);
        }
        store(out + i, spline(lines[0], lines[1], lines[2], dy));
    }
}

/* Fills the patch, and lists the samples that lie in the window, in the image and under the mask. */
static void cut_patch(const sx_image *image, const sx_image *mask, const sx_frame *frame, workspace *work) {
    float *restrict xs = work->rows[0], *restrict ys = work->rows[1], *restrict allowed = work->rows[2];
    float *restrict radii = work->rows[3], *restrict weights = work->rows[4];
    for (int y = 0; y < PATCH_SIDE; y++) {
        const float v = y - PATCH_REACH;
        for (int x = 0; x < PATCH_SIDE; x += LANES) {
            const vfloat u = to_float(lane_numbers() + (x - PATCH_REACH));
            store(xs + x, frame->x + (frame->xx * u + frame->xy * v));
            store(ys + x, frame->y + (frame->xy * u + frame->yy * v));
            store(radii + x, vsqrt(u * u + v * v));
        }
        patch_row(image, xs, ys, work->patch + y * PATCH_STRIDE);
        if (y % 2) continue;
        if (mask) patch_row(mask, xs, ys, allowed);
        for (int x = 0; x < PATCH_SIDE; x += LANES) {
            /* Samples fade in from the border, so that none appears abruptly when the image is resized. */
            const vfloat inside_x = frame->half_width - vabs(load(xs + x) - (image->width - 1) * 0.5f);
            const vfloat inside_y = frame->half_height - vabs(load(ys + x) - (image->height - 1) * 0.5f);
            const vfloat weight = unit((WINDOW_RADIUS - load(radii + x)) * (1 / WINDOW_FADE))
                                * unit(inside_x * frame->fade) * unit(inside_y * frame->fade);
            store(weights + x, mask ? weight * load(allowed + x) : weight);
        }
        for (int x = 0; x < PATCH_SIDE; x += 2)
            if (weights[x] > 0) {
                work->window[work->count] = weights[x];
                work->ring[work->count] = radii[x] * (1 / (1.3f * SX_PATCH_RADIUS));
                work->columns[work->count++] = x / 2;
            }
        work->row_ends[y / 2] = work->count;
    }
}

static void blur(const float *in, int side, float sigma, float *row, float *out) {
    const int radius = (int)(3 * sigma) + 1;
    float taps[MOST_TAPS], total = -1;
    for (int i = 0; i <= radius; i++) total += 2 * (taps[i] = expf(-0.5f * i * i / (sigma * sigma)));
    for (int i = 0; i <= radius; i++) taps[i] /= total;
    const float *rows[2 * MOST_TAPS], *shifted[2 * MOST_TAPS];
    for (int i = 0; i <= 2 * radius; i++) shifted[i] = row + i;
    for (int y = 0; y < side; y++) {
        for (int i = 0; i <= 2 * radius; i++) rows[i] = in + clamp(y + i - radius, 0, side - 1) * PATCH_STRIDE;
        smooth(rows, taps, radius, side, row + radius);
        for (int i = 0; i < radius; i++) row[i] = row[radius], row[radius + side + i] = row[radius + side - 1];
        smooth(shifted, taps, radius, side, out + y * PATCH_STRIDE);
    }
}

/* Gathers the derivatives by x, y, xx, xy and yy at the samples, which lie `spacing` pixels apart. */
static void differentiate(const float *plane, int spacing, workspace *work) {
    const int side = PATCH_REACH * spacing + 1;
    float(*rows)[PATCH_STRIDE] = work->rows, *rise = rows[5];
    for (int y = 2, sample = 0; y < HALF_SIDE - 2; y++) {
        if (sample == work->row_ends[y]) continue;
        const float *middle = plane + y * spacing * PATCH_STRIDE;
        for (int x = 0; x < side; x += LANES) {
            const float *at = middle + x;
            const vfloat a = load(at - 2 * PATCH_STRIDE), b = load(at - PATCH_STRIDE);
            const vfloat d = load(at + PATCH_STRIDE), e = load(at + 2 * PATCH_STRIDE);
            store(rise + 2 + x, slope(a, b, d, e));
            store(rows[4] + x, bend(a, b, load(at), d, e));
        }
        for (int x = 0; x < side; x += LANES) {
            const float *at = middle + x;
            store(rows[0] + x, slope(load(at - 2), load(at - 1), load(at + 1), load(at + 2)));
            store(rows[1] + x, load(rise + 2 + x));
            store(rows[2] + x, bend(load(at - 2), load(at - 1), load(at), load(at + 1), load(at + 2)));
            store(rows[3] + x, slope(load(rise + x), load(rise + x + 1), load(rise + x + 3), load(rise + x + 4)));
        }
        for (; sample < work->row_ends[y]; sample++)
            UNROLL for (int k = 0; k < 5; k++) work->derivatives[k][sample] = rows[k][work->columns[sample] * spacing];
    }
}

/* The standard deviation of the half-size `plane` under the window. */
static float deviation(const float *plane, const workspace *work) {
    double total = 1e-30, sum = 0, squares = 0;
    for (int y = 0, i = 0; y < HALF_SIDE; y++)
        for (; i < work->row_ends[y]; i++) {
            const double value = plane[y * PATCH_STRIDE + work->columns[i]], weight = work->window[i];
            total += weight, sum += weight * value, squares += weight * value * value;
        }
    return (float)sqrt(fabs(squares / total - sum * sum / (total * total)));
}

/* Derivatives are in standard deviations per sigma. The surface is taken to be low, so that its
 * principal curvatures are the eigenvalues of the Hessian: mean +- spread. */
static void measure(const workspace *work, float sigma, float gain, measurements *out) {
    const float tiny = 1e-3f; /* keeps rounding noise from giving a plane a shape or a direction */
    const float first = gain * sigma, second = first * sigma;
    for (int i = 0; i < work->count; i += LANES) {
        const vfloat p = first * load(work->derivatives[0] + i), q = first * load(work->derivatives[1] + i);
        const vfloat r = second * load(work->derivatives[2] + i), s = second * load(work->derivatives[3] + i);
        const vfloat t = second * load(work->derivatives[4] + i), mean = 0.5f * (r + t), skew = 0.5f * (r - t);
        const vfloat spread = vsqrt(skew * skew + s * s) + tiny, steep = vsqrt(p * p + q * q) + tiny;
        const vfloat curved = vsqrt(mean * mean + spread * spread), relief = vsqrt(curved * curved + steep * steep);
        store(out->weight + i, load(work->window + i) * relief / (relief + 0.02f));
        store(out->shape + i, shape_index((local_shape){.mean = mean, .spread = spread}));
        store(out->curvedness + i, curved / (curved + 0.1f));
        store(out->steepness + i, steep / (steep + 2.0f * curved));
        store(out->gradient[0] + i, p / steep);
        store(out->gradient[1] + i, q / steep);
        store(out->axis[0] + i, skew / spread);
        store(out->axis[1] + i, s / spread);
    }
}

/* The cosine between two unit vectors, mapped to 0..1. */
static void agreement(const samples a[2], const samples b[2], int count, float *restrict out) {
    for (int i = 0; i < count; i++) out[i] = 0.5f + 0.5f * (a[0][i] * b[0][i] + a[1][i] * b[1][i]);
}

typedef struct {
    const float *values;
    int bins;
} histogram_axis;

/* Writes the square roots of a normalised histogram over three axes, of which the last may have a single
 * bin, and returns its end. A sample is shared linearly among the eight corners of its cell. Each cell
 * sums its own corners, which takes two vector additions in place of eight scattered ones. */
static float *joint_spectrum(const float *weights, int count, const histogram_axis axes[3], float *out) {
    typedef float four __attribute__((vector_size(16)));
    const int size = axes[0].bins * axes[1].bins * axes[2].bins;
    four cells[128][2] = {{{0}}};
    for (int start = 0; start < count; start += 64) {
        float shares[3][64];
        int32_t places[64];
        for (int i = 0; i < 64; i += LANES) {
            vint place = {0};
            UNROLL for (int k = 0; k < 3; k++) {
                const vfloat position = unit(load(axes[k].values + start + i)) * (axes[k].bins - 1.0f);
                const vint bin = truncated(vmin(position, splat(larger(axes[k].bins - 2, 0))));
                store(shares[k] + i, position - to_float(bin));
                place = place * axes[k].bins + bin;
            }
            store_int(places + i, place);
        }
        for (int i = 0; i < smaller(64, count - start); i++) {
            const four square = weights[start + i] * ((four){1, 1, 0, 0} + (four){-1, -1, 1, 1} * shares[1][i])
                              * ((four){1, 0, 1, 0} + (four){-1, 1, -1, 1} * shares[2][i]);
            const four upper = square * shares[0][i];
            cells[places[i]][0] += square - upper;
            cells[places[i]][1] += upper;
        }
    }
    float sums[2 * 128] = {0}, total = 1e-30f;
    for (int cell = 0; cell < size; cell++)
        UNROLL for (int corner = 0; corner < 8; corner++)
            sums[cell + (corner / 4 * axes[1].bins + corner / 2 % 2) * axes[2].bins + corner % 2] += cells[cell][corner / 4][corner % 4];
    for (int bin = 0; bin < size; bin++) total += sums[bin];
    for (int bin = 0; bin < size; bin++) out[bin] = sqrtf(sums[bin] / total);
    return out + size;
}

/* `image` and `mask`, which may be NULL, hold floats. `out` receives SX_JOINT_BINS values. */
static int joint_spectra(const sx_image *image, const sx_image *mask, const sx_frame *frame, float *out) {
    void *memory = calloc(1, 64 + sizeof(workspace));
    if (!memory) return -1;
    workspace *work = aligned(memory);
    cut_patch(image, mask, frame, work);

    float *plane = work->patch, *spare = work->blurred;
    blur(plane, PATCH_SIDE, sqrtf(fmaxf(FINEST_VARIANCE - frame->variance, 0.05f)), work->rows[0], spare);
    differentiate(spare, 2, work);
    for (int y = 0; y < HALF_SIDE; y++)
        for (int x = 0; x < HALF_SIDE; x++) plane[y * PATCH_STRIDE + x] = spare[2 * (y * PATCH_STRIDE + x)];
    const float gain = 1 / (deviation(plane, work) + 1e-5f);
    measure(work, FINEST_SIGMA, gain, work->scales);
    for (int k = 1; k < SCALES; k++) {
        const float sigma = FINEST_SIGMA * (1 << (k - 1));
        float *finer = plane;
        blur(finer, HALF_SIDE, sigma * 0.8660254f /* adds to the sigma / 2 that it has */, work->rows[0], spare);
        plane = spare, spare = finer;
        differentiate(plane, 1, work);
        measure(work, sigma, gain, work->scales + k);
    }

    const histogram_axis none = {work->ring, 1};
    for (int k = 0; k < SCALES; k++) {
        const measurements *own = work->scales + k, *wider = work->scales + smaller(k + 2, SCALES - 1);
        agreement(own->gradient, wider->gradient, work->count, work->gradients_agree);
        agreement(own->axis, wider->axis, work->count, work->axes_agree);
        const histogram_axis spectra[][3] = {
            {{own->shape, 8}, {own->curvedness, 4}, {own->steepness, 4}},
            {{own->shape, 8}, {work->ring, 4}, none},
            {{own->shape, 5}, {work->gradients_agree, 3}, {work->axes_agree, 3}},
            {{own->shape, 5}, {wider->shape, 5}, none},
        };
        for (int i = 0; i < (own == wider ? 2 : 4); i++) out = joint_spectrum(own->weight, work->count, spectra[i], out);
    }
    free(memory);
    return 0;
}
