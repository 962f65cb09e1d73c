from shapeext.recognition.rigid._vector cimport sx_edge_map
from shapeext.features._edges cimport Contours


cdef class EdgeMap:
    cdef Contours contours
    cdef sx_edge_map map
    cdef readonly object grid
    cdef object memory
