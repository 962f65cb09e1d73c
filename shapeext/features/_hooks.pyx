"""The loops that call users' callbacks. They are apart from the default loops, which so pay nothing."""

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from cpython.pycapsule cimport PyCapsule_GetContext, PyCapsule_GetName, PyCapsule_GetPointer
from libc.math cimport M_PI, floor
from libc.stdint cimport INT16_MAX, int16_t, int32_t

from shapeext._kernels cimport SX_FULL_ENTROPY, sx_neighbours
from shapeext.features._descriptors cimport gather_around
from shapeext.features._edges cimport Contours, Neighbourhood

ctypedef double (*PointWeight)(double, double, double, double, void*) noexcept nogil
ctypedef double (*Combination)(double, double, void*) noexcept nogil
ctypedef void (*Binning)(double, double, double, double, float*, int, void*) noexcept nogil
ctypedef double (*Distance)(const float*, const float*, int, void*) noexcept nogil


cdef struct Callback:
    void* function
    void* data


cdef Callback unwrap(hook) except *:
    capsule = tuple.__getitem__(hook, 0)  # how SciPy's own routines read a LowLevelCallable
    return Callback(PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule)), PyCapsule_GetContext(capsule))


def weigh_points(hook, const double[::1] distances, const double[::1] tangencies, double radius,
                 double width):
    """Return the weight of each point."""
    cdef Callback call = unwrap(hook)
    cdef double[::1] weights = np.empty(distances.shape[0])
    cdef Py_ssize_t i
    with nogil:
        for i in range(weights.shape[0]):
            weights[i] = (<PointWeight>call.function)(distances[i], tangencies[i], radius, width, call.data)
    return weights.base


def combine(hook, const int16_t[:, :] energy, const int32_t[:, :] entropy):
    """Return the saliency at every position, in the whole units of energy times entropy."""
    cdef Callback call = unwrap(hook)
    cdef int32_t[:, ::1] saliency = np.empty((energy.shape[0], energy.shape[1]), np.int32)
    cdef double full_energy = INT16_MAX, full_entropy = <int>SX_FULL_ENTROPY, value
    cdef Py_ssize_t x, y
    for y in range(energy.shape[0]):
        PyErr_CheckSignals()
        with nogil:
            for x in range(energy.shape[1]):
                value = (<Combination>call.function)(energy[y, x] / full_energy, entropy[y, x] / full_entropy,
                                                     call.data)
                if not 0 <= value <= 1:
                    with gil:
                        raise ValueError(f"combination must return values from 0 to 1, not {value}")
                saliency[y, x] = <int32_t>(value * full_energy * full_entropy + 0.5)
    return saliency.base


def bin_points(hook, Contours contours, const double[:, ::1] circles, int size, double reach, bint oriented):
    """Return (N, size) counts around (N, 4) circles or (N, 6) ellipses."""
    cdef Callback call = unwrap(hook)
    cdef float[:, ::1] counts = np.zeros((circles.shape[0], size), np.float32)
    cdef Neighbourhood near = Neighbourhood()
    cdef sx_neighbours* points = &near.points
    cdef Py_ssize_t i
    cdef bint is_ellipse = circles.shape[1] == 6
    cdef double radius, turn
    cdef int j
    with nogil:
        for i in range(circles.shape[0]):
            radius, turn = circles[i, 2], circles[i, 3] / (2 * M_PI) if oriented else 0
            for j in range(gather_around(near, &contours.points, &circles[i, 0], is_ellipse, reach)):
                if points.weight[j] > 0 and points.distance[j] <= reach * radius:
                    (<Binning>call.function)(points.distance[j] / radius, radians(points.bearing[j] - turn),
                                             radians(points.angle[j] - turn), points.weight[j],
                                             &counts[i, 0], size, call.data)
    return counts.base


cdef inline double radians(double turns) noexcept nogil:
    """Stay clear of a whole turn, which a callback would round into a bin that is not there."""
    return 2 * M_PI * min(turns - floor(turns), 1 - 1e-6)


def measure_pairs(hook, const float[:, ::1] queries, const float[:, ::1] gallery):
    """Return the (Q, G) distances."""
    cdef Callback call = unwrap(hook)
    cdef double[:, ::1] distances = np.empty((queries.shape[0], gallery.shape[0]))
    cdef Py_ssize_t query, row
    with nogil:
        for query in range(queries.shape[0]):
            for row in range(gallery.shape[0]):
                distances[query, row] = (<Distance>call.function)(&queries[query, 0], &gallery[row, 0],
                                                                  gallery.shape[1], call.data)
    return distances.base
