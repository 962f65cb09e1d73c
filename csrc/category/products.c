/* Dot products. A BLAS would start threads of its own and round differently on each processor. */

/* out[4][64] = rows[4][depth] x block[depth][64] */
static void products(const float *rows, int depth, const float *block, float *out) {
    enum { VECTORS = LANES == 16 ? 4 : 2 }; /* as many sums as the registers hold */
    for (int first = 0; first < 64; first += VECTORS * LANES) {
        vfloat sums[4][VECTORS] = {{{0}}};
        for (int i = 0; i < depth; i++)
            UNROLL for (int row = 0; row < 4; row++)
                UNROLL for (int v = 0; v < VECTORS; v++)
                    sums[row][v] += rows[row * depth + i] * load(block + i * 64 + first + v * LANES);
        UNROLL for (int row = 0; row < 4; row++)
            UNROLL for (int v = 0; v < VECTORS; v++) store(out + row * 64 + first + v * LANES, sums[row][v]);
    }
}
