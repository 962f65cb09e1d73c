/* Votes of oriented contour points for every position of a block, one byte a position. */

typedef uint8_t vbyte __attribute__((vector_size(4 * LANES)));
UNALIGNED_ACCESS(vbyte, load_bytes, store_bytes)

enum { BYTE_LANES = 4 * LANES, PER_ROW = SX_VOTE_COLUMNS / BYTE_LANES, PER_BLOCK = SX_VOTE_ROWS * PER_ROW };

INLINE int any_byte(vbyte mask) { return short_lane_bits((vshort)mask != 0) != 0; }
INLINE vbyte choose_bytes(vbyte mask, vbyte yes, vbyte no) { return (mask & yes) | (~mask & no); }

/* Adds a quarter of one group's responses. A response is below 16, so neither sum overflows. */
INLINE void add_group(const uint8_t *corner, ptrdiff_t stride, const int32_t *offsets, vbyte *totals) {
    vbyte sums[PER_BLOCK] = {{0}};
    _Pragma("GCC unroll 4") for (int i = 0; i < SX_VOTE_GROUP; i++) {
        const uint8_t *at = corner + offsets[i];
        UNROLL for (int v = 0; v < PER_BLOCK; v++)
            sums[v] += load_bytes(at + v / PER_ROW * stride + v % PER_ROW * BYTE_LANES);
    }
    UNROLL for (int v = 0; v < PER_BLOCK; v++) totals[v] += sums[v] >> 2;
}

/* Each pose is SX_VOTE_GROUPS groups of offsets into the responses. Where a pose beats `best`, its total goes
 * there and its number into `low` and `high`, whose rows are `stride` apart too. A pose is given up once
 * no position of the block has over `least` a group. */
static void vote(const uint8_t *corner, ptrdiff_t stride, const int32_t *offsets, int poses, int least,
                 uint8_t *best, uint8_t *low, uint8_t *high) {
    for (int pose = 0; pose < poses; pose++, offsets += SX_VOTE_GROUPS * SX_VOTE_GROUP) {
        vbyte totals[PER_BLOCK] = {{0}};
        int alive = 1;
        for (int group = 0; alive && group < SX_VOTE_GROUPS; group++) {
            vbyte over = {0};
            add_group(corner, stride, offsets + group * SX_VOTE_GROUP, totals);
            UNROLL for (int v = 0; v < PER_BLOCK; v++) over |= (vbyte)(totals[v] > (uint8_t)(least * (group + 1)));
            alive = any_byte(over);
        }
        if (!alive) continue;
        UNROLL for (int v = 0; v < PER_BLOCK; v++) {
            const ptrdiff_t at = v / PER_ROW * stride + v % PER_ROW * BYTE_LANES;
            const vbyte before = load_bytes(best + at), wins = (vbyte)(totals[v] > before);
            if (!any_byte(wins)) continue;
            store_bytes(best + at, choose_bytes(wins, totals[v], before));
            store_bytes(low + at, choose_bytes(wins, (vbyte){0} + (uint8_t)pose, load_bytes(low + at)));
            store_bytes(high + at, choose_bytes(wins, (vbyte){0} + (uint8_t)(pose >> 8), load_bytes(high + at)));
        }
    }
}
