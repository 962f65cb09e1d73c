/* How well each pixel answers a contour point of each orientation: high near such an edge, less the local average.
 *
 * While edges are stamped, a pixel is one word with a byte for each orientation. Transposing the words gives planes. */

enum {
    RING = 4 * SX_VOTE_CELL, /* rows of words that are kept */
    CHUNK = 32,              /* pixels that are transposed at a time */
    RIM = 2 * SX_VOTE_CELL,  /* how far past the level its edges change the responses */
};
#define EVERY_BYTE 0x0101010101010101u
#define EVEN_BYTES 0x00ff00ff00ff00ffu

typedef uint8_t sixteen __attribute__((vector_size(16)));
UNALIGNED_ACCESS(sixteen, load_sixteen, store_sixteen)
#define ZIP_BYTES(h) h, h + 16, h + 1, h + 17, h + 2, h + 18, h + 3, h + 19, h + 4, h + 20, h + 5, h + 21, h + 6, h + 22, h + 7, h + 23
#ifdef __clang__
#define SHUFFLE_BYTES __builtin_shufflevector
#else
#define SHUFFLE_BYTES(a, b, ...) __builtin_shuffle(a, b, (sixteen){__VA_ARGS__})
#endif

/* A cell's sum for each orientation, in 16 bits: the even orientations, then the odd ones. */
typedef struct {
    uint64_t halves[2];
} cell_sums;

/* For bytes below 128. */
INLINE uint64_t greater_bytes(uint64_t a, uint64_t b) {
    const uint64_t wins = ((a | 128 * EVERY_BYTE) - b) & 128 * EVERY_BYTE;
    return b ^ ((a ^ b) & (wins - (wins >> 7)));
}

static void stamp_band(const sx_contours *edges, int band, const uint64_t *stamps, uint64_t *ring, ptrdiff_t stride) {
    const int32_t *starts = edges->starts + band * (ptrdiff_t)(edges->width + 1);
    for (int i = starts[0], end = starts[edges->width]; i < end; i++) {
        const uint32_t key = edges->keys[i], code = edges->codes[i], angle = code % SX_ANGLE_STEPS;
        const int x = RIM + (int)(key >> SX_KEY_COLUMN_SHIFT), y = RIM + band * SX_BAND + (key >> SX_KEY_ROW_SHIFT & 7);
        const int tilt = angle * (2 * SX_ORIENTATIONS * SX_STAMP_TILTS) / SX_ANGLE_STEPS + SX_STAMP_TILTS / 2;
        const int down = (angle * 8 / SX_ANGLE_STEPS + 1) >> 1 & 1, turn = 8 * (tilt / SX_STAMP_TILTS + 7) & 63;
        const int offset = (int)(code >> 12 & 63) + (int)(code >> 18 & 63) - 33; /* one of the two is 32, for none */
        const int shift = clamp(offset * SX_STAMP_SHIFTS / SX_OFFSET_STEPS, 0, SX_STAMP_SHIFTS - 1);
        const uint64_t *stamp = stamps + (tilt % SX_STAMP_TILTS * SX_STAMP_SHIFTS + shift) * SX_STAMP_TAPS;
        UNROLL for (int tap = 0; tap < SX_STAMP_TAPS; tap++) {
            const int away = tap - SX_STAMP_TAPS / 2;
            uint64_t *word = ring + ((y + away * down) & (RING - 1)) * stride + x + away * (1 - down);
            *word = greater_bytes(*word, stamp[tap] << turn | stamp[tap] >> (-turn & 63));
        }
    }
}

static void sum_cells(const uint64_t *words, ptrdiff_t stride, cell_sums *sums) {
    for (int x = 0; x < stride; x += SX_VOTE_CELL, sums++) {
        uint64_t columns[SX_VOTE_CELL] = {0}, even = 0, odd = 0;
        for (int y = 0; y < SX_VOTE_CELL; y++)
            for (int k = 0; k < SX_VOTE_CELL; k++) columns[k] += words[y * stride + x + k];
        for (int k = 0; k < SX_VOTE_CELL; k++) even += columns[k] & EVEN_BYTES, odd += columns[k] >> 8 & EVEN_BYTES;
        *sums = (cell_sums){{even, odd}};
    }
}

/* The neutral response less the mean of 3 x 3 cells. `any` gains a bit if there is an edge in them. */
INLINE uint64_t background(const cell_sums *const rows[3], int column, uint64_t *any) {
    enum { PIXELS = 9 * SX_VOTE_CELL * SX_VOTE_CELL };
    uint64_t word = 0;
    UNROLL for (int half = 0; half < 2; half++) {
        uint64_t total = 0;
        UNROLL for (int k = 0; k < 9; k++) total += rows[k / 3][column + k % 3 - 1].halves[half];
        *any |= total;
        UNROLL for (int k = 0; k < 4; k++) {
            const int mean = ((uint32_t)(total >> 16 * k & 0xffff) + PIXELS / 2) / PIXELS;
            word |= (uint64_t)larger(SX_NEUTRAL - mean, 0) << (16 * k + 8 * half);
        }
    }
    return word;
}

/* Moves one row of a chunk from its words, which it clears, to the planes. */
INLINE void write_chunk(uint64_t *words, const uint64_t *backgrounds, uint8_t *to, const sx_responses *out) {
    const ptrdiff_t length = out->columns, plane = out->rows * length;
    sixteen block[16], zipped[16];
    UNROLL for (int i = 0; i < 16; i++) {
        const uint64_t pair[] = {backgrounds[i / 4], backgrounds[i / 4]};
        block[i] = load_sixteen(words + 2 * i) + load_sixteen(pair);
    }
    memset(words, 0, CHUNK * sizeof *words);
    UNROLL for (int round = 0; round < 4; round++) {
        UNROLL for (int i = 0; i < 8; i++) {
            zipped[2 * i] = SHUFFLE_BYTES(block[i], block[i + 8], ZIP_BYTES(0));
            zipped[2 * i + 1] = SHUFFLE_BYTES(block[i], block[i + 8], ZIP_BYTES(8));
        }
        UNROLL for (int i = 0; i < 16; i++) block[i] = zipped[i];
    }
    UNROLL for (int i = 0; i < 16; i++) {
        uint8_t *low = to + i % SX_ORIENTATIONS * plane + i / SX_ORIENTATIONS * (length / 2), *high = low - 4 * length;
        store_sixteen(low, block[i] | SX_NEUTRAL << 4);
        store_sixteen(high, (load_sixteen(high) & 15) | block[i] << 4);
    }
}

/* `stamps` is the response to one edge, as [tilt][shift][pixel across it] words for three orientations. */
static int respond(const sx_contours *edges, const uint64_t *stamps, const sx_responses *out) {
    const int stride = round_up(edges->width + 2 * RIM, CHUNK), cells = stride / SX_VOTE_CELL + 2;
    const int bands = (edges->height + SX_BAND - 1) / SX_BAND;
    uint64_t *ring = calloc(1, RING * (size_t)stride * sizeof(uint64_t) + 4 * (size_t)cells * sizeof(cell_sums));
    if (!ring) return -1;
    cell_sums *sums = (cell_sums *)(ring + RING * (size_t)stride) + 1;
    memset(out->planes, SX_NEUTRAL * 0x11, SX_ORIENTATIONS * (size_t)out->rows * out->columns);

    /* Row r of cells lies over band r - 2. It needs the sums of the next, which band r still reaches. */
    for (int row = 0; row < bands + 4; row++) {
        if (row < bands) stamp_band(edges, row, stamps, ring, stride);
        sum_cells(ring + (row + 1) % 4 * SX_VOTE_CELL * stride, stride, sums + (row + 1) % 4 * cells);
        const cell_sums *const near[] = {sums + (row + 3) % 4 * cells, sums + row % 4 * cells, sums + (row + 1) % 4 * cells};
        for (int x = 0; x < stride; x += CHUNK) {
            uint64_t backgrounds[CHUNK / SX_VOTE_CELL], any = 0;
            for (int k = 0; k < CHUNK / SX_VOTE_CELL; k++) backgrounds[k] = background(near, x / SX_VOTE_CELL + k, &any);
            for (int y = row * SX_VOTE_CELL; any && y < (row + 1) * SX_VOTE_CELL; y++)
                write_chunk(ring + y % RING * stride + x, backgrounds,
                            out->planes + (out->top - RIM + y) * (ptrdiff_t)out->columns + (out->left - RIM + x) / 2, out);
        }
    }
    free(ring);
    return 0;
}
