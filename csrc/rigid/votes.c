/* Votes of oriented contour points for every position of a block, one byte a position. */

typedef uint8_t vbyte __attribute__((vector_size(4 * LANES)));
UNALIGNED_ACCESS(vbyte, load_bytes, store_bytes)

enum { BYTE_LANES = 4 * LANES, PER_ROW = SX_VOTE_COLUMNS / BYTE_LANES, PER_BLOCK = SX_VOTE_ROWS * PER_ROW };

#ifdef X86
INLINE vbyte greatest_bytes(vbyte a, vbyte b) { return (vbyte)X86(max_epu8)((vbits)a, (vbits)b); }
#else
INLINE vbyte greatest_bytes(vbyte a, vbyte b) { return vmaxq_u8(a, b); }
#endif
INLINE int any_above(vbyte bytes, uint8_t least) {
#if LANES == 16
    return _mm512_cmpgt_epu8_mask((vbits)bytes, (vbits)((vbyte){0} + least)) != 0;
#else
    return short_lane_bits((vshort)(bytes > least) != 0) != 0;
#endif
}
INLINE vbyte choose_bytes(vbyte mask, vbyte yes, vbyte no) { return (mask & yes) | (~mask & no); }

/* Adds a quarter of one group's responses. Two bytes hold four responses a, b, c and d, each below 16, so their
 * sums fit in bytes. Adding up a + 16 b, c + 16 d, b + 16 c and d instead spares the masks, and gives them too. */
INLINE void add_group(const uint8_t *corner, ptrdiff_t stride, const int32_t *offsets, vbyte *totals) {
    enum { HALF = PER_BLOCK / 2 };
    vbyte whole[HALF] = {{0}}, shifted[HALF] = {{0}};
    UNROLL for (int i = 0; i < SX_VOTE_GROUP; i++) {
        const uint8_t *at = corner + offsets[i];
        UNROLL for (int v = 0; v < HALF; v++) {
            const vbyte pairs = load_bytes(at + v / PER_ROW * stride + v % PER_ROW * BYTE_LANES);
            whole[v] += pairs, shifted[v] += (vbyte)((vushort)pairs >> 4);
        }
    }
    UNROLL for (int v = 0; v < HALF; v++) {
        const vbyte high = shifted[v] - (vbyte)((vushort)whole[v] >> 4 & 0xf0);
        totals[v] += (whole[v] - (high << 4)) >> 2, totals[HALF + v] += high >> 2;
    }
}

/* Each pose is SX_VOTE_GROUPS groups of offsets into the responses. It is given up once no position of the
 * block has over `least` a group. Each cell of 4 x 4 positions gets its best as votes << 20 | row << 18 |
 * column << 16 | pose. Returns whether any pose was kept. */
static int vote(const uint8_t *corner, ptrdiff_t stride, const int32_t *offsets, ptrdiff_t to_next_group, int poses,
                int least, int32_t *cells) {
    vbyte best[PER_BLOCK] = {{0}}, low[PER_BLOCK] = {{0}}, high[PER_BLOCK] = {{0}};
    int any_kept = 0;
    for (int pose = 0; pose < poses; pose++, offsets += SX_VOTE_GROUP) {
        vbyte totals[PER_BLOCK] = {{0}};
        int alive = 1;
        for (int group = 0; alive && group < SX_VOTE_GROUPS; group++) {
            vbyte most = {0};
            add_group(corner, stride, offsets + group * to_next_group, totals);
            UNROLL for (int v = 0; v < PER_BLOCK; v++) most = greatest_bytes(most, totals[v]);
            alive = any_above(most, (uint8_t)(least * (group + 1)));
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
