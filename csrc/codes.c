/* The first pass of a nearest-neighbour search: distances to vectors rounded to bytes. */

/* Sets bit j of near[i] unless row j of the block is surely beyond the limit of probe i. The block is
 * widened once for all probes, while the next one arrives from memory. */
static void near_codes(const sx_code_block *block, const sx_probe *probes, int count, uint64_t *near) {
    enum { PAIRS = SX_CODE_LENGTH / 2, WIDTH = 2 * SX_CODE_ROWS, VECTORS = LANES == 16 ? 4 : 8 };
    int16_t wide[PAIRS][WIDTH] __attribute__((aligned(64)));
    for (int pair = 0; pair < PAIRS; pair++) {
        const uintptr_t ahead = (uintptr_t)block->bytes[pair] + sizeof *block;
        __builtin_prefetch((const void *)ahead);
        __builtin_prefetch((const void *)(ahead + 64));
        for (int i = 0; i < WIDTH; i++) wide[pair][i] = block->bytes[pair][i];
    }
    for (int i = 0; i < count; i++) {
        const sx_probe *probe = probes + i;
        uint64_t found = 0;
        for (int first = 0; first < SX_CODE_ROWS; first += VECTORS * LANES) {
            vint sums[VECTORS] = {{0}};
            _Pragma("GCC unroll 4") for (int pair = 0; pair < PAIRS; pair++) {
                int32_t two;
                memcpy(&two, probe->values + 2 * pair, sizeof two);
                const vshort repeated = (vshort)(two + (vint){0});
                UNROLL for (int v = 0; v < VECTORS; v++)
                    sums[v] += paired_products(load_short(wide[pair] + 2 * (first + v * LANES)), repeated);
            }
            UNROLL for (int v = 0; v < VECTORS; v++) {
                const int row = first + v * LANES;
                const vfloat product = to_float(sums[v]) * (load(block->steps + row) * (2 * probe->step));
                const vfloat reach = probe->limit + load(block->errors + row);
                /* The factor covers what the subtraction loses to rounding. */
                const vfloat squared = (probe->squares + load(block->squares + row)) * 0.999998f - product;
                found |= (uint64_t)lane_bits(squared <= reach * reach) << row;
            }
        }
        near[i] = found;
    }
}
