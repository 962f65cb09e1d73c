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

/* Each pose is SX_VOTE_GROUPS groups of offsets into the responses. It is given up once no position of the
 * block has over `least` a group. Each cell of 4 x 4 positions gets its best as votes << 20 | row << 18 |
 * column << 16 | pose. Returns whether any pose was kept. */
static int vote(const uint8_t *corner, ptrdiff_t stride, const int32_t *offsets, int poses, int least, int32_t *cells) {
    vbyte best[PER_BLOCK] = {{0}}, low[PER_BLOCK] = {{0}}, high[PER_BLOCK] = {{0}};
    int any_kept = 0;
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
        any_kept = 1;
        UNROLL for (int v = 0; v < PER_BLOCK; v++) {
            const vbyte wins = (vbyte)(totals[v] > best[v]);
            best[v] = choose_bytes(wins, totals[v], best[v]);
            low[v] = choose_bytes(wins, (vbyte){0} + (uint8_t)pose, low[v]);
            high[v] = choose_bytes(wins, (vbyte){0} + (uint8_t)(pose >> 8), high[v]);
        }
    }
    if (!any_kept) return 0;
    for (int part = 0; part < PER_ROW; part++) { /* a lane of 32 bits holds one row of one cell */
        vint most = {0};
        for (int row = 0; row < SX_VOTE_ROWS; row++)
            UNROLL for (int column = 0; column < 4; column++) {
                const int v = row * PER_ROW + part, shift = 8 * column;
                const vint code = ((vint)best[v] >> shift & 255) << 20 | (row << 18 | column << 16)
                                  | ((vint)high[v] >> shift & 255) << 8 | ((vint)low[v] >> shift & 255);
                most = choose_int(code > most, code, most);
            }
        store_int(cells + part * LANES, most);
    }
    return 1;
}
