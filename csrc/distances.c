/* The heart of the chi-square distance.
 *
 * (a - b)^2 / (a + b) = a + b - 4 / (1/a + 1/b), and the last term vanishes wherever a is 0. So with
 * the reciprocals at hand only the query's filled bins cost anything, and four fractions over a
 * common denominator share one division. */

/* out[j] = sum over i of 1 / (query[i] + block[bins[i]][j]), for the 64 histograms j of a block.
 * `count` is a multiple of 4, and the values lie from 1 to 1e9 so that their products stay finite. */
static void overlaps(const float *query, const int32_t *bins, int count, const float *block, float *out) {
    enum { VECTORS = 4 };
    for (int first = 0; first < 64; first += VECTORS * LANES) {
        vfloat sums[VECTORS] = {{0}};
        for (int i = 0; i < count; i += 4)
            UNROLL for (int v = 0; v < VECTORS; v++) {
                const float *column = block + first + v * LANES;
                const ptrdiff_t row = 64; /* in 32 bits, Clang would multiply the bins as a vector, which is slower */
                const vfloat a = query[i] + load(column + bins[i] * row), b = query[i + 1] + load(column + bins[i + 1] * row);
                const vfloat c = query[i + 2] + load(column + bins[i + 2] * row), d = query[i + 3] + load(column + bins[i + 3] * row);
                const vfloat ab = a * b, cd = c * d;
                sums[v] += ((a + b) * cd + (c + d) * ab) / (ab * cd);
            }
        UNROLL for (int v = 0; v < VECTORS; v++) store(out + first + v * LANES, sums[v]);
    }
}
