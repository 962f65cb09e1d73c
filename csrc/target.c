/* One build of the shared kernels, and the table that leads to all. */
#include "target.h"
#include "rows.h"

#include "colour.c"
#include "scale_space.c"
#include "cells.c"
#include "edges.c"
#include "peaks.c"
#include "neighbours.c"
#include "ellipses.c"
#include "distances.c"
#include "smoothing.c"
#include "curvature.c"
#include "signature.c"
#include "codes.c"

#define QUOTE(name) #name
#define NAME(target) QUOTE(target)

extern const struct sx_category_kernels TABLE(sx_category_kernels_);
extern const struct sx_rigid_kernels TABLE(sx_rigid_kernels_);

const sx_kernels TABLE(sx_kernels_) = {
    .name = NAME(SX_TARGET),
    .rank = LANES / 8,
    .category = &TABLE(sx_category_kernels_),
    .rigid = &TABLE(sx_rigid_kernels_),
    .mix_bytes = mix_bytes,
    .mix_floats = mix_floats,
    .resample = resample,
    .moments = moments,
    .cell_statistics = cell_statistics,
    .rank_filter = rank_filter,
    .thin = thin,
    .raise_floor = raise_floor,
    .reach_floor = reach_floor,
    .rivals = rivals,
    .neighbours = neighbours,
    .rectify = rectify,
    .ellipse_equations = ellipse_equations,
    .overlaps = overlaps,
    .convolve = convolve,
    .curvature = curvature,
    .joint_spectra = joint_spectra,
    .near_codes = near_codes,
};
