/* One build of every kernel. setup.py compiles this file once per instruction set, named SX_TARGET. */
#include <math.h>
#include <stdlib.h>

#include "kernels.h"
#include "vector.h"
#include "rows.h"

#include "scale_space.c"
#include "edges.c"
#include "saliency.c"
#include "peaks.c"
#include "templates.c"
#include "products.c"
#include "neighbours.c"
#include "ellipses.c"
#include "votes.c"
#include "alignment.c"
#include "annulus.c"
#include "distances.c"
#include "smoothing.c"
#include "curvature.c"
#include "signature.c"
#include "codes.c"

#define QUOTE(name) #name
#define NAME(target) QUOTE(target)
#define JOIN(prefix, name) prefix##name
#define TABLE(target) JOIN(sx_kernels_, target)

const sx_kernels TABLE(SX_TARGET) = {
    .name = NAME(SX_TARGET),
    .resample = resample,
    .moments = moments,
    .thin = thin,
    .energy = energy,
    .entropies = entropies,
    .raise_floor = raise_floor,
    .reach_floor = reach_floor,
    .rivals = rivals,
    .gradient_cells = gradient_cells,
    .correlate = correlate,
    .flex = flex,
    .products = products,
    .neighbours = neighbours,
    .weigh = weigh,
    .rectify = rectify,
    .ellipse_equations = ellipse_equations,
    .vote = vote,
    .match = match,
    .normal_equations = normal_equations,
    .annulus = annulus,
    .overlaps = overlaps,
    .convolve = convolve,
    .curvature = curvature,
    .joint_spectra = joint_spectra,
    .near_codes = near_codes,
};
