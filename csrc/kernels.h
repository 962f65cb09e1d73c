/* The vector kernels: their data layouts, and the table that holds one build of them.
 *
 * Kernels trust their arguments, touch no Python object and keep no state. Those that return an int
 * status allocate scratch memory and give -1 when there is none. */
#ifndef SX_KERNELS_H
#define SX_KERNELS_H

#include <stddef.h>
#include <stdint.h>

/* A grey image of bytes or floats. Kernels read a pixel as (value - offset) * gain. */
typedef struct {
    const void *pixels;
    int is_float, width, height;
    ptrdiff_t stride; /* in pixels */
    float offset, gain;
} sx_image;

/* Samples at (x + column * step, y + row * row_step) of an image. */
typedef struct {
    double x, y, step, row_step;
    int width, height;
} sx_grid;

enum {
    SX_MOST_TARGETS = 3,
    SX_ROW_PADDING = 16, /* float rows are a multiple of this long, so that whole vectors fit */
    SX_EDGE_MARGIN = 2,  /* pixels that the gradient and thinning consume on each side */
    SX_CELL = 8,         /* pixels along a cell that has one contrast and one noise level */
    SX_BAND = 8,         /* rows whose edge points are stored together */
    SX_DIRECTIONS = 128, /* gradient directions in the weight tables */
    SX_ENERGY_REACH = 20, /* of the widest stamp that settings allow */
    SX_KEY_ROW_SHIFT = 7,
    SX_KEY_COLUMN_SHIFT = 10,
    SX_FULL_ENTROPY = 65535, /* stands for the logarithm of the number of bins */
    SX_ANGLE_STEPS = 4096,
    SX_OFFSET_STEPS = 62,
    SX_PATCH_RADIUS = 48, /* the content's r.m.s. radius in a signature's patch */
    SX_JOINT_BINS = 850,
    SX_CODE_LENGTH = 128,
    SX_CODE_ROWS = 64,
    SX_SPECTRUM_BINS = 101
};

/* Smoothed channels with their margin, and at least 2 vectors of readable floats after each row. */
typedef struct {
    float *brightness;
    const float *chroma[2]; /* or NULL */
    ptrdiff_t stride;
    int width, height;
    float side; /* the outer tap of Deriche's smoothing numerator */
} sx_level;

/* Gradient magnitudes: the two of hysteresis, and that of full strength. Unless `units` is NULL they are
 * multiples of its cells, where level pixel (u, v) lies in cell (x + u pace, y + v pace), rounded down.
 * Chroma gradients under the same cell of `chroma_floors` are ignored. */
typedef struct {
    float low, high, full;
    const float *units, *chroma_floors;
    int columns, rows;
    double x, y, pace;
} sx_thresholds;

/* Contour points, sorted by band, then column, then row.
 *
 * key:  column << 10 | row in the band << 7 | (direction mod 64) << 1 | direction / 64
 * code: strength (0 to 255) << 24 | y offset << 18 | x offset << 12 | angle in 4096ths of a turn,
 *       where an offset of 32 + n is n / 62 of a pixel
 * starts[band * (width + 1) + column] is the first point at or after that column of that band.
 * `keys` and `codes` are readable 32 values past their ends. */
typedef struct {
    int width, height, weighted;
    const int32_t *starts;
    const uint32_t *keys, *codes;
} sx_contours;

/* The weights around one circle, tabulated over pixel offsets and gradient directions. */
typedef struct {
    int energy_reach, stamp_stride, entropy_reach, bins;
    int entropy_limit;      /* the squared distance past which w is 0 */
    float entropy_steps;    /* in one nat */
    const int16_t *stamps;  /* [direction mod 64][dy from 0][16 zeros, then dx], w squared; 32 zeros end it */
    const int16_t *weights; /* [dx][dy][direction mod 64], 32767 w, after 64 zeros */
    const int16_t *spread;  /* [bins / 32][low 7 bits of a key][32], the kernel K, scaled so that no bin overflows */
} sx_circle;

typedef struct {
    int32_t x, y;
} sx_pixel;

/* Contour points relative to a centre. Each array holds a vector more than there are points. */
typedef struct {
    float *x, *y, *angle /* turns */, *weight, *distance, *log_distance, *bearing /* turns */;
} sx_neighbours;

/* About the centre of its neighbours; m gives the deformation a determinant of 1. */
typedef struct {
    float x, y, radius, m, p, q;
} sx_ellipse;

/* A point's ring is (log distance - log_origin) * per_ring - 1; angles start at `turn`. */
typedef struct {
    int rings, sectors, orientations;
    float log_origin, per_ring, turn;
} sx_annulus;

/* How an image becomes a surface; `taps` is the centre and one side of a Gaussian. */
typedef struct {
    const float *taps;
    int radius;
    float flat;
} sx_surface;

/* Pixel (u, v) from a patch's centre is (x + xx u + xy v, y + xy u + yy v) in an image, whose true
 * extent from its middle is `half_width` by `half_height`. Weight grows by `fade` a pixel from that border.
 * `variance` is the blur that the patch has from the start. */
typedef struct {
    float x, y, xx, xy, yy, half_width, half_height, fade, variance;
} sx_frame;

/* Vectors as bytes times a step, with their squared lengths and the lengths of their rounding errors. */
typedef struct {
    int8_t bytes[SX_CODE_LENGTH / 2][2 * SX_CODE_ROWS]; /* [pair of dimensions][row, then which of the pair] */
    float steps[SX_CODE_ROWS], squares[SX_CODE_ROWS], errors[SX_CODE_ROWS];
} sx_code_block;

/* A query as 16-bit values times a step, its squared length, and the distance that still matters. */
typedef struct {
    int16_t values[SX_CODE_LENGTH];
    float step, squares, limit;
} sx_probe;

typedef struct {
    const char *name;
    int rank; /* among the builds for one processor family, from 0 for the plainest */
    const struct sx_category_kernels *category; /* category/category.h */
    const struct sx_rigid_kernels *rigid;       /* rigid/rigid.h */

    /* colour.c */
    void (*mix_bytes)(const uint8_t *rgb, ptrdiff_t count, const int32_t weights[4], uint8_t *out);
    void (*mix_floats)(const float *rgb, ptrdiff_t count, const float weights[3], float *out);

    /* scale_space.c */
    int (*resample)(const sx_image *image, const sx_grid *grid, float pole, float *out, ptrdiff_t stride);
    int (*moments)(const sx_image *image, double sums[3]);

    /* cells.c */
    int (*cell_statistics)(const sx_image *image, float *steps, float *residuals);
    int (*rank_filter)(float *cells, int width, int height, int rank);

    /* edges.c */
    int (*thin)(const sx_level *level, const sx_thresholds *thresholds, uint8_t *weak, uint8_t *strong, ptrdiff_t band_stride);

    /* peaks.c */
    void (*raise_floor)(int16_t *corner, ptrdiff_t stride, int width, int height, int16_t value);
    int (*reach_floor)(const int16_t *bounds, const int16_t *floor, int width, int y, sx_pixel *out);
    int (*rivals)(const int16_t *origin, ptrdiff_t stride, sx_pixel corner, int width, int height, int16_t value, sx_pixel *out);

    /* neighbours.c */
    int (*neighbours)(const sx_contours *contours, float x, float y, float reach, const sx_neighbours *out);

    /* ellipses.c */
    void (*rectify)(const sx_neighbours *near, int count, const sx_ellipse *ellipse);
    float (*ellipse_equations)(const sx_neighbours *near, int count, const sx_ellipse *ellipse, float width, float sums[5][6]);

    /* distances.c */
    void (*overlaps)(const float *query, const int32_t *bins, int count, const float *block, float *out);

    /* smoothing.c */
    int (*convolve)(const sx_image *image, const float *taps, int radius, float *out);

    /* curvature.c */
    int (*curvature)(const sx_image *image, const sx_surface *surface, int x, int y, int width, int height,
                     const uint8_t *mask, float *maps, int64_t *counts);

    /* signature.c */
    int (*joint_spectra)(const sx_image *image, const sx_image *mask, const sx_frame *frame, float *out);

    /* codes.c */
    void (*near_codes)(const sx_code_block *block, const sx_probe *probes, int count, uint64_t *near);
} sx_kernels;

/* The tables that this processor can run, best first, ending in NULL. */
const sx_kernels *const *sx_supported_kernels(void);

#endif
