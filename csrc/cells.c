/* Contrast and noise in cells of SX_CELL x SX_CELL pixels, and the rank filter that makes them robust. */

/* Reduces each cell's columns. The last cell ends with the row, and so may overlap the one before. */
INLINE void reduce_cells(const float *columns, int width, int is_sum, float *cells) {
    for (int x = 0; x < width; x += SX_CELL) {
        float v[SX_CELL];
        memcpy(v, columns + larger(smaller(x, width - SX_CELL), 0), sizeof v);
        UNROLL for (int half = SX_CELL / 2; half; half /= 2)
            UNROLL for (int i = 0; i < half; i++) v[i] = is_sum ? v[i] + v[i + half] : v[i] > v[i + half] ? v[i] : v[i + half];
        cells[x / SX_CELL] = v[0];
    }
}

/* `steps` gets each cell's greatest difference over two pixels, across or down. `residuals`, unless NULL, gets
 * the sum of the absolute mixed second differences that `moments` describes. */
static int cell_statistics(const sx_image *image, float *steps, float *residuals) {
    enum { RIM = 2, ROWS = SX_CELL + 2 * RIM };
    const int width = image->width, across = (width + SX_CELL - 1) / SX_CELL, padded = round_up(width, 16);
    const size_t span = padded + 16;
    void *memory = calloc(1, 64 + (ROWS + 2) * span * sizeof(float));
    if (!memory) return -1;
    float *rows = aligned(memory), *column_steps = rows + ROWS * span, *column_residuals = column_steps + span;

    for (int y = 0, read = -RIM; y < image->height; y += SX_CELL) {
        const int top = larger(smaller(y, image->height - SX_CELL), 0);
        const float *row[ROWS];
        for (; read < top + SX_CELL + RIM; read++)
            read_row(image, -RIM, read, padded + 2 * RIM, rows + (read + RIM) % ROWS * span);
        for (int i = 0; i < ROWS; i++) row[i] = rows + (top + i) % ROWS * span + RIM;
        for (int x = 0; x < padded; x += LANES) {
            vfloat step = {0}, residual = {0}, bends[ROWS];
            UNROLL for (int i = RIM; i < RIM + SX_CELL; i++) {
                const vfloat sideways = load(row[i] + x + 1) - load(row[i] + x - 1);
                step = vmax(step, vmax(vabs(sideways), vabs(load(row[i + 1] + x) - load(row[i - 1] + x))));
            }
            store(column_steps + x, step);
            if (!residuals) continue;
            UNROLL for (int i = 0; i < ROWS; i++)
                bends[i] = (load(row[i] + x - 2) + load(row[i] + x + 2)) - 2.0f * load(row[i] + x);
            UNROLL for (int i = 0; i < SX_CELL; i++) residual += vabs((bends[i] + bends[i + 4]) - 2.0f * bends[i + 2]);
            store(column_residuals + x, residual);
        }
        reduce_cells(column_steps, width, 0, steps + (size_t)(y / SX_CELL) * across);
        if (residuals) reduce_cells(column_residuals, width, 1, residuals + (size_t)(y / SX_CELL) * across);
    }
    free(memory);
    return 0;
}

/* The value of this rank, from 0, among five: an optimal sorting network. */
INLINE vfloat rank_of_five(const float *const from[5], int x, int rank) {
    static const int pairs[][2] = {{0, 1}, {3, 4}, {2, 4}, {2, 3}, {0, 3}, {0, 2}, {1, 4}, {1, 3}, {1, 2}};
    vfloat v[5];
    UNROLL for (int i = 0; i < 5; i++) v[i] = load(from[i] + x);
    UNROLL for (int i = 0; i < 9; i++) {
        const vfloat a = v[pairs[i][0]], b = v[pairs[i][1]];
        v[pairs[i][0]] = vmin(a, b), v[pairs[i][1]] = vmax(a, b);
    }
    return v[rank];
}

INLINE int reflected(int i, int size) { return clamp(i < 0 ? -i : i >= size ? 2 * size - 2 - i : i, 0, size - 1); }

/* Replaces each cell by the one of this rank among five across, and then among five down. */
static int rank_filter(float *cells, int width, int height, int rank) {
    const size_t span = round_up(width, LANES) + 4;
    float *line = calloc((height + 1) * span, sizeof(float)), *ranked = line + span;
    if (!line) return -1;
    const float *from[5] = {line, line + 1, line + 2, line + 3, line + 4};
    for (int y = 0; y < height; y++) {
        const float *row = cells + (size_t)y * width;
        memcpy(line + 2, row, width * sizeof(float));
        for (int i = 1; i <= 2; i++)
            line[2 - i] = row[reflected(-i, width)], line[width + 1 + i] = row[reflected(width - 1 + i, width)];
        for (int x = 0; x < width; x += LANES) store(ranked + y * span + x, rank_of_five(from, x, rank));
    }
    for (int y = 0; y < height; y++) {
        for (int i = 0; i < 5; i++) from[i] = ranked + reflected(y + i - 2, height) * span;
        for (int x = 0; x < width; x += LANES) store(line + x, rank_of_five(from, x, rank));
        memcpy(cells + (size_t)y * width, line, width * sizeof(float));
    }
    free(line);
    return 0;
}
