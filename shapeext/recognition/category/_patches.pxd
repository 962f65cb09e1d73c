from shapeext._kernels cimport Plane


# The columns of a frame: its centre, the steps across and down, its angle, and -1 if it is mirrored, else 1.
cdef enum:
    X, Y, ACROSS, DOWN, ANGLE, SIGN


cdef class Sampler:
    cdef object pyramid
    cdef Plane plane
    cdef int octave
    cdef double left, top, step
    cdef int prepare(self, const double* frame) except -1
    cdef int cut(self, const double* frame, int width, int height, float* out, int stride) except -1 nogil
