/* shapeext's kernels, called from C. */
#include "shapeext.h"

static PyObject *edge_centroid(PyObject *module, PyObject *image) {
    const shapeext_level *level = shapeext_open_level(image, 1, Py_None);
    if (!level) return NULL;
    const Py_ssize_t count = level->edge_count;
    double x = 0, y = 0;
    for (Py_ssize_t i = 0; i < count; i++) {
        x += level->edges[i].x;
        y += level->edges[i].y;
    }
    shapeext_close_level(level);
    if (!count) return PyErr_Format(PyExc_ValueError, "image has no edges");
    return Py_BuildValue("dd", x / count, y / count);
}

static PyMethodDef methods[] = {
    {"edge_centroid", edge_centroid, METH_O, "Return the mean (x, y) of an image's edge points."},
    {NULL},
};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "plain_c", .m_methods = methods};

PyMODINIT_FUNC PyInit_plain_c(void) { return shapeext_import() < 0 ? NULL : PyModule_Create(&definition); }
