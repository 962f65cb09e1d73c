/* The compiled interface of shapeext. docs/extending.md explains it.
 *
 * Nothing is linked: call shapeext_import() once in each C file that uses the functions below.
 * Points are (x, y) in the image's pixels, and angles are radians. A function that returns int gives 0,
 * or -1 with a Python exception set. */
#ifndef SHAPEEXT_H
#define SHAPEEXT_H

#include <Python.h>
#include <stdint.h>

/* The major version changes when something here does, and the minor one when something is appended. */
#define SHAPEEXT_API_MAJOR 1
#define SHAPEEXT_API_MINOR 0
#define SHAPEEXT_DESCRIPTOR_SIZE 128

typedef struct {
    double x, y;
    double angle;    /* of the gradient, from 0 to 2 pi */
    double strength; /* from 0 to 1 */
} shapeext_edge;

typedef struct {
    double x, y, radius, angle;
} shapeext_circle;

/* One image at one scale. It is read-only, and threads may share it. */
typedef struct {
    double x, y, step; /* the level's pixel (column, row) lies at (x + column * step, y + row * step) */
    int width, height;
    Py_ssize_t edge_count;
    const shapeext_edge *edges;
    void *owner; /* private */
} shapeext_level;

typedef struct {
    int major, minor;
    const shapeext_level *(*open_level)(PyObject *, double, PyObject *);
    void (*close_level)(const shapeext_level *);
    int (*saliency)(const shapeext_level *, int, int, double *, double *);
    int (*histograms)(const shapeext_level *, const shapeext_circle *, Py_ssize_t, float *);
    double (*chi_square)(const float *, const float *, int);
    int (*nearest)(const float *, Py_ssize_t, const float *, Py_ssize_t, int, int64_t *, double *);
} shapeext_functions;

static const shapeext_functions *shapeext_table;

/* Loads shapeext, and raises ImportError unless it has the interface of this header. Needs the GIL. */
static inline int shapeext_import(void) {
    PyObject *module = PyImport_ImportModule("shapeext._api");
    if (!module) return -1;
    Py_DECREF(module);
    const shapeext_functions *table = (const shapeext_functions *)PyCapsule_Import("shapeext._api.functions", 0);
    if (!table) return -1;
    if (table->major != SHAPEEXT_API_MAJOR || table->minor < SHAPEEXT_API_MINOR) {
        PyErr_Format(PyExc_ImportError,
                     "this module was built for shapeext's compiled interface %d.%d, but %d.%d is installed: rebuild it",
                     SHAPEEXT_API_MAJOR, SHAPEEXT_API_MINOR, table->major, table->minor);
        return -1;
    }
    shapeext_table = table;
    return 0;
}

/* Traces the edges of an array, path or PIL image on a grid of `scale` pixels. `settings` is a
 * RegionSettings or Py_None. Needs the GIL; the functions after it run with or without.
 * Returns NULL with an exception set if it fails. */
static inline const shapeext_level *shapeext_open_level(PyObject *image, double scale, PyObject *settings) {
    return shapeext_table->open_level(image, scale, settings);
}

/* Frees a level and its edges. NULL is ignored. */
static inline void shapeext_close_level(const shapeext_level *level) { shapeext_table->close_level(level); }

/* The paper's E and H for the circle about one of the level's pixels, as in saliency_maps. */
static inline int shapeext_saliency(const shapeext_level *level, int column, int row, double *energy, double *entropy) {
    return shapeext_table->saliency(level, column, row, energy, entropy);
}

/* Writes SHAPEEXT_DESCRIPTOR_SIZE values for each circle, with sectors that start at its angle.
 * Centres are inside the image, and radii from 1 to 100 of the level's pixels. */
static inline int shapeext_histograms(const shapeext_level *level, const shapeext_circle *circles, Py_ssize_t count,
                                      float *out) {
    return shapeext_table->histograms(level, circles, count, out);
}

/* Half the sum of (a - b)^2 / (a + b). */
static inline double shapeext_chi_square(const float *a, const float *b, int bins) {
    return shapeext_table->chi_square(a, b, bins);
}

/* Writes each query's nearest gallery row by chi-square, and its distance, using the vector kernel. */
static inline int shapeext_nearest(const float *queries, Py_ssize_t query_count, const float *gallery,
                                   Py_ssize_t gallery_count, int bins, int64_t *rows, double *distances) {
    return shapeext_table->nearest(queries, query_count, gallery, gallery_count, bins, rows, distances);
}

#endif
