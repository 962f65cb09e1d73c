from shapeext._kernels cimport sx_contours, sx_ellipse
from shapeext.features._edges cimport Neighbourhood


cdef double elongation(const double* ellipse) noexcept nogil
cdef sx_ellipse seen_from(const double* ellipse, const double* centre) noexcept nogil
cdef int fit_ellipse(Neighbourhood near, const sx_contours* contours, float locality,
                     double* ellipse) except -1 nogil
