"""Annulus histograms of contour points."""

import numpy as np

from libc.math cimport log

from shapeext._kernels cimport kernels, sx_neighbours
from shapeext.features._affine cimport elongation, rectify
from shapeext.features._edges cimport Contours, Neighbourhood

cdef double TURN = 2 * np.pi


def annulus_histograms(Contours contours, const double[:, ::1] circles, int rings, int sectors,
                       int orientations, double inner, double outer, bint oriented):
    """Return (N, rings, sectors, orientations) counts around (N, 4) rows of x, y, radius and angle, or
    around (N, 6) ellipses as if they were circles.

    Rings are evenly spaced in log radius from `inner` to `outer` radii, and orientations over half a
    turn. A point is shared linearly between the nearest bins on each axis, and fades out past the
    first and last ring.
    """
    histograms = np.empty((circles.shape[0], rings, sectors, orientations), np.float32)
    if circles.shape[0] == 0:
        return histograms
    cdef float[:, :, :, ::1] out = histograms
    # One more bin on each side takes what wraps round or falls off, so that the loop has no tests.
    cdef float[:, :, ::1] padded = np.empty((rings + 2, sectors + 1, orientations + 1), np.float32)
    cdef double ring_width = log(outer / inner) / rings
    cdef double reach = outer * (outer / inner) ** (0.5 / rings)
    cdef bint affine = circles.shape[1] == 6
    cdef double[::1] reaches = reach * np.asarray(circles[:, 2])
    cdef Py_ssize_t i
    for i in range(circles.shape[0] if affine else 0):
        reaches[i] *= elongation(&circles[i, 0])
    cdef Neighbourhood near = Neighbourhood(np.max(reaches))
    cdef int count
    with nogil:
        for i in range(circles.shape[0]):
            count = kernels().neighbours(&contours.points, circles[i, 0], circles[i, 1], reaches[i],
                                         &near.points)
            if affine:
                rectify(&near.points, count, &circles[i, 0])
            padded[:, :, :] = 0
            accumulate(&near.points, count, log(inner * circles[i, 2]) - ring_width / 2, 1 / ring_width,
                       circles[i, 3] / TURN if oriented else 0, rings, sectors, orientations,
                       &padded[0, 0, 0])
            fold(&padded[0, 0, 0], rings, sectors, orientations, &out[i, 0, 0, 0])
    return histograms


cdef inline void accumulate(const sx_neighbours* near, int count, float log_origin, float per_ring,
                            float turn, int rings, int sectors, int orientations, float* bins) noexcept nogil:
    cdef int sector_stride = orientations + 1, ring_stride = (sectors + 1) * sector_stride
    cdef int i, ring, sector, orientation = 0, corner, place
    cdef float radial, angular, tilt, weight
    cdef float[4] shares
    cdef float* cell
    for i in range(count):
        radial = (near.log_distance[i] - log_origin) * per_ring
        weight = near.weight[i] if radial > 0 else 0
        radial = min(max(radial, <float>0), rings + <float>0.9999)
        angular = fraction(near.bearing[i] - turn) * sectors
        ring, sector = <int>radial, <int>angular
        radial, angular = radial - ring, angular - sector
        shares[2], shares[3] = weight * radial * (1 - angular), weight * radial * angular
        shares[0], shares[1] = weight * (1 - angular) - shares[2], weight * angular - shares[3]
        cell = bins + ring * ring_stride + sector * sector_stride
        if orientations == 1:
            for corner in range(4):
                cell[(corner >> 1) * ring_stride + (corner & 1) * sector_stride] += shares[corner]
            continue
        tilt = fraction(2 * (near.angle[i] - turn)) * orientations
        orientation = <int>tilt
        tilt -= orientation
        for corner in range(4):
            place = (corner >> 1) * ring_stride + (corner & 1) * sector_stride + orientation
            cell[place] += shares[corner] * (1 - tilt)
            cell[place + 1] += shares[corner] * tilt


cdef inline float fraction(float turns) noexcept nogil:
    turns += 8  # positive, and coarse enough that the fraction stays clear of 1
    return turns - <int>turns


cdef inline void fold(float* bins, int rings, int sectors, int orientations, float* out) noexcept nogil:
    cdef int ring, sector, orientation, stride = orientations + 1
    cdef float* row
    cdef float* cell
    for ring in range(rings):
        row = bins + (ring + 1) * (sectors + 1) * stride
        for orientation in range(stride):
            row[orientation] += row[sectors * stride + orientation]
        if orientations == 1:
            for sector in range(sectors):
                out[ring * sectors + sector] = row[2 * sector]
            continue
        for sector in range(sectors):
            row[sector * stride] += row[sector * stride + orientations]
            cell = out + (ring * sectors + sector) * orientations
            for orientation in range(orientations):
                cell[orientation] = row[sector * stride + orientation]
