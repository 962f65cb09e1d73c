/* The kernels of the rigid method, under the rules of kernels.h. */
#ifndef SX_RIGID_H
#define SX_RIGID_H

#include "kernels.h"

enum {
    SX_CONTOUR_POINTS = 512, SX_UNKNOWNS = 7,
    SX_MAP_FRAME = 5, /* empty pixels round an edge map */
    SX_ORIENTATIONS = 8, /* of the responses, over half a turn */
    SX_STAMP_TILTS = 16, SX_STAMP_SHIFTS = 8, SX_STAMP_TAPS = 5, /* steps of an edge's angle and place; its width */
    SX_NEUTRAL = 5, /* the response where there are no edges; clutter lowers it */
    SX_VOTE_CELL = 8, /* pixels that share one background, and one shortlist of poses */
    SX_VOTE_COLUMNS = 64, SX_VOTE_ROWS = 4, /* positions that are voted for together */
    SX_VOTE_GROUP = 16, SX_VOTE_GROUPS = 3, /* contour points that vote for a pose */
    SX_LATTICE = 32, /* cells along each side of an appearance */
};

/* The layers of an appearance, which appearance.py describes. SX_TONES is the first of three. */
enum { SX_PICTURE, SX_TRANSPARENCY, SX_BODY, SX_SURROUND, SX_INK, SX_TONES, SX_LAYERS = SX_TONES + 3 };

/* Contour points by pixel, inside their frame. `directions` holds the map twice, by rows and then by
 * columns, as 128 + the angle in 128ths of a turn. Both arrays are 0 where there is no point. */
typedef struct {
    int width, height;
    const uint32_t *codes;
    const uint8_t *directions;
} sx_edge_map;

/* One plane for each orientation, with the level's first pixel at `left` and `top`. A row holds its even columns
 * and then its odd ones, so that the positions of a vote lie side by side. A byte holds a pixel's response and, in
 * its high half, that of the pixel four rows down, so that one load serves two rows of positions. */
typedef struct {
    uint8_t *planes;
    int rows, columns, left, top;
} sx_responses;

/* From a unit contour to a level's pixels; `flip` is the determinant's sign. A contour is four rows of
 * SX_CONTOUR_POINTS: x, y and the unit normal. Kernels take a multiple of 16 of its points. */
typedef struct {
    float x, y, xx, xy, yx, yy, swell, flip;
    int polarity;
} sx_placement;

/* Placed points about their centre, their distance to the nearest parallel edge, and its fit from 0 to 1.
 * `polarity` is 1 where that edge has its bright side where the contour has, and else -1. */
typedef struct {
    _Alignas(64) float x[SX_CONTOUR_POINTS];
    float y[SX_CONTOUR_POINTS], nx[SX_CONTOUR_POINTS], ny[SX_CONTOUR_POINTS];
    float gap[SX_CONTOUR_POINTS], support[SX_CONTOUR_POINTS], polarity[SX_CONTOUR_POINTS];
} sx_matches;

/* The scene on an example's lattice, and the variances, across and down, that leave the two equally sharp. */
typedef struct {
    float tones[3][SX_LATTICE * SX_LATTICE], framed[SX_LATTICE * SX_LATTICE];
    float example_blur[2], scene_blur[2];
    int channels, shared_channels, is_cut_out;
} sx_view;

/* measures.py describes these. */
typedef struct {
    float correlation, coarse_correlation, shading, extra_ink, missing_ink, worst_patch, surroundings, evenness, tone_gap;
} sx_likeness;

typedef struct sx_rigid_kernels {
    /* responses.c */
    int (*respond)(const sx_contours *edges, const uint64_t *stamps, const sx_responses *out);

    /* votes.c */
    int (*vote)(const uint8_t *corner, ptrdiff_t stride, const int32_t *offsets, ptrdiff_t to_next_group, int poses,
                int least, int32_t *cells);

    /* alignment.c */
    void (*match)(const sx_edge_map *edges, const sx_placement *to, const float *contour, int count,
                  float tolerance, const float *aside, sx_matches *out);
    float (*normal_equations)(const sx_matches *matches, int count, float radius, const float axes[2], int unknowns,
                              float sums[SX_UNKNOWNS][SX_UNKNOWNS + 1]);
    float (*dot)(const float *a, const float *b, int count);

    /* appearance.c */
    void (*sample_lattice)(const sx_image *image, const float to[6], float *values, float *framed);
    float (*lattice_equations)(const float *layers, const sx_view *view, const float frame[4], int unknowns,
                               float sums[6][7]);
    void (*compare)(const float *layers, const sx_view *view, sx_likeness *out);
} sx_rigid_kernels;

#endif
