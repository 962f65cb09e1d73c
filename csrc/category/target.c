/* One build of the category method's kernels. */
#include "target.h"
#include "category.h"

#include "templates.c"
#include "channels.c"
#include "products.c"

const sx_category_kernels TABLE(sx_category_kernels_) = {
    .gradient_cells = gradient_cells,
    .correlate = correlate,
    .flex = flex,
    .channels = channels,
    .slide = slide,
    .products = products,
};
