/* The kernels of the category method, under the rules of kernels.h. */
#ifndef SX_CATEGORY_H
#define SX_CATEGORY_H

#include "kernels.h"

#define SX_PALE 0.05f /* the chroma that counts as half saturated */

enum {
    SX_CHANNELS = 14, SX_CHANNEL_ORIENTATIONS = 8,
    SX_CHANNEL_SAMPLES = 4, /* along a side of a cell of channels */
    SX_VIEWS = 4,           /* filters that slide together */
    SX_ORIENTATIONS = 12, /* of a cell, over half a turn */
    SX_CELL_SAMPLES = 8,  /* along a side of a cell, at most */
    SX_SHIFTS = 5,        /* positions of a template's part, on each axis */
};

/* A window of rows x columns cells. A template has SX_SHIFTS - 1 fewer of each, and is stored with the
 * window's row length, padded with zeros to `length`, a multiple of 16. */
typedef struct {
    int rows, columns, length;
} sx_layout;

typedef struct sx_category_kernels {
    /* templates.c */
    int (*gradient_cells)(const float *patch, ptrdiff_t stride, int columns, int rows, int size, float *cells);
    void (*correlate)(const float *cells, const sx_layout *layout, const float *weights, float *out);
    float (*flex)(const float *responses, const sx_layout *layout, const float *shares, float penalty, float ceiling,
                  float *scratch);

    /* channels.c */
    int (*channels)(const float *patch, ptrdiff_t stride, ptrdiff_t plane, int columns, int rows, float faint, float *out);
    void (*slide)(const float *cells, int count, const int32_t *offsets, const float *weights, int taps, int first,
                  float *best, int32_t *winners);

    /* products.c */
    void (*products)(const float *rows, int depth, const float *block, float *out);
} sx_category_kernels;

#endif
