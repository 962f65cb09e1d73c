# The compiled interface for Cython; shapeext.h documents it. Call shapeext_import() at the top of a module.

from libc.stdint cimport int64_t


cdef extern from "shapeext.h":
    enum:
        SHAPEEXT_API_MAJOR
        SHAPEEXT_API_MINOR
        SHAPEEXT_DESCRIPTOR_SIZE

    ctypedef struct shapeext_edge:
        double x, y, angle, strength

    ctypedef struct shapeext_circle:
        double x, y, radius, angle

    ctypedef struct shapeext_level:
        double x, y, step
        int width, height
        Py_ssize_t edge_count
        const shapeext_edge* edges
        void* owner

    int shapeext_import() except -1
    const shapeext_level* shapeext_open_level(object image, double scale, object settings) except NULL
    void shapeext_close_level(const shapeext_level* level) noexcept nogil
    int shapeext_saliency(const shapeext_level* level, int column, int row, double* energy,
                          double* entropy) except -1 nogil
    int shapeext_histograms(const shapeext_level* level, const shapeext_circle* circles, Py_ssize_t count,
                            float* out) except -1 nogil
    double shapeext_chi_square(const float* a, const float* b, int bins) noexcept nogil
    int shapeext_nearest(const float* queries, Py_ssize_t query_count, const float* gallery,
                         Py_ssize_t gallery_count, int bins, int64_t* rows, double* distances) except -1 nogil
