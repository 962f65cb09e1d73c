"""The functions behind shapeext.h. Unlike the kernels, they check their arguments."""

import numpy as np

cimport cython
from cpython.pycapsule cimport PyCapsule_New
from cpython.ref cimport Py_DECREF, Py_INCREF
from libc.stdint cimport int32_t, int64_t

from shapeext._kernels cimport sx_pixel
from shapeext.api cimport (SHAPEEXT_API_MAJOR, SHAPEEXT_API_MINOR, SHAPEEXT_DESCRIPTOR_SIZE, shapeext_circle,
                           shapeext_edge, shapeext_level)
from shapeext.features._matching cimport chi_square
from shapeext.features._saliency cimport LevelSaliency
from shapeext.features._sums cimport sums

from shapeext.features.descriptors import Annulus
from shapeext.features.edges import image_contours
from shapeext.features.matching import match_features
from shapeext.features.saliency import circle_tables
from shapeext.features.settings import DEFAULT_SETTINGS


cdef extern from "shapeext.h":
    ctypedef struct shapeext_functions:
        int major, minor
        const shapeext_level* (*open_level)(object, double, object) except NULL
        void (*close_level)(const shapeext_level*) noexcept nogil
        int (*saliency)(const shapeext_level*, int, int, double*, double*) except -1 nogil
        int (*histograms)(const shapeext_level*, const shapeext_circle*, Py_ssize_t, float*) except -1 nogil
        double (*chi_square)(const float*, const float*, int) noexcept nogil
        int (*nearest)(
            const float*, Py_ssize_t, const float*, Py_ssize_t, int, int64_t*, double*
        ) except -1 nogil


@cython.final
cdef class Level:
    """Owns all that a ``shapeext_level`` points to."""
    cdef shapeext_level view
    cdef LevelSaliency saliency
    cdef object grid
    cdef double[:, ::1] edges

    def __cinit__(self, image, scale, settings):
        grid, contours = image_contours(image, scale, settings)
        points, gradients, strengths, _ = contours.unpack(grid)
        angles = np.arctan2(gradients[:, 1], gradients[:, 0]) % (2 * np.pi)
        self.grid, self.saliency = grid, LevelSaliency(contours, circle_tables(settings))
        self.edges = np.ascontiguousarray(np.c_[points, angles, strengths])
        self.view = shapeext_level(grid.x, grid.y, grid.step, grid.width, grid.height, len(contours),
                                   <const shapeext_edge*>&self.edges[0, 0], <void*>self)


cdef const shapeext_level* open_level(image, double scale, settings) except NULL:
    cdef Level level = Level(image, scale, DEFAULT_SETTINGS if settings is None else settings)
    Py_INCREF(level)
    return &level.view


cdef void close_level(const shapeext_level* level) noexcept with gil:
    if level != NULL:
        Py_DECREF(<Level>level.owner)


cdef int saliency(const shapeext_level* level, int column, int row, double* energy,
                  double* entropy) except -1 nogil:
    if not (0 <= column < level.width and 0 <= row < level.height):
        with gil:
            raise ValueError(f"column {column}, row {row} is off a level of {level.width} x {level.height}")
    measure((<Level>level.owner).saliency, column, row, energy, entropy)
    return 0


cdef inline void measure(LevelSaliency level, int x, int y, double* energy, double* entropy) noexcept nogil:
    cdef sx_pixel pixel = sx_pixel(x, y)
    cdef int32_t[17] steps
    sums().entropies(&level.contours.points, &level.circle.tables, &pixel, 1, steps)
    energy[0] = level.bounds[y * level.stride + x] * level.circle.energy_unit
    entropy[0] = steps[0] * level.circle.entropy_unit


cdef int histograms(const shapeext_level* view, const shapeext_circle* circles, Py_ssize_t count,
                    float* out) except -1 with gil:
    if count <= 0:
        return 0
    cdef Level level = <Level>view.owner
    given = np.asarray(<double[:count, :4]><double*>circles)
    if not np.isfinite(given).all():
        raise ValueError("circles must be finite")
    centres, radii = level.grid.from_image(given[:, :2]), given[:, 2] / view.step
    if (centres < -1).any() or (centres > (view.width, view.height)).any():
        raise ValueError("circles must have their centres inside the image")
    if (radii < 1).any() or (radii > 100).any():
        raise ValueError(f"circles must have radii from {view.step:g} to {100 * view.step:g} on this level")
    on_level = np.ascontiguousarray(np.c_[centres, radii, given[:, 3] % (2 * np.pi)])
    rows = np.asarray(<float[:count, :SHAPEEXT_DESCRIPTOR_SIZE]>out)
    rows[...] = Annulus(oriented=True)(level.saliency.contours, on_level)
    return 0


cdef int nearest(const float* queries, Py_ssize_t query_count, const float* gallery, Py_ssize_t gallery_count,
                 int bins, int64_t* rows, double* distances) except -1 with gil:
    if gallery_count <= 0 or bins <= 0:
        raise ValueError("gallery must have at least one row and one bin")
    if query_count <= 0:
        return 0
    matches = match_features(np.asarray(<float[:query_count, :bins]><float*>queries),
                             np.asarray(<float[:gallery_count, :bins]><float*>gallery), workers=1)
    np.asarray(<int64_t[:query_count]>rows)[matches.pairs[:, 0]] = matches.pairs[:, 1]
    np.asarray(<double[:query_count]>distances)[matches.pairs[:, 0]] = matches.distances
    return 0


cdef shapeext_functions table
table.major, table.minor = SHAPEEXT_API_MAJOR, SHAPEEXT_API_MINOR
table.open_level, table.close_level = open_level, close_level
table.saliency, table.histograms = saliency, histograms
table.chi_square, table.nearest = chi_square, nearest

functions = PyCapsule_New(&table, "shapeext._api.functions", NULL)
