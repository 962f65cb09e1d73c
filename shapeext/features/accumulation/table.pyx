"""One instruction set's build of the sums, and the table through which `_sums.pyx` calls them."""

from cpython.pycapsule cimport PyCapsule_New
from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int16_t, int32_t, uint16_t, uint32_t
from libc.string cimport memcpy, memset

from shapeext._kernels cimport (SX_BAND, SX_DIRECTIONS, SX_ENERGY_REACH, SX_FULL_ENTROPY, SX_KEY_COLUMN_SHIFT,
                                SX_KEY_ROW_SHIFT, sx_annulus, sx_circle, sx_contours, sx_neighbours, sx_pixel)
from shapeext.features._sums cimport Sums
from shapeext.features.accumulation.vector cimport *

include "weights.pyx"
include "energy.pyx"
include "entropy.pyx"
include "annulus.pyx"

cdef Sums table = Sums(weigh, energy, entropies, annulus)
capsule = PyCapsule_New(&table, NULL, NULL)
