from shapeext.recognition.rigid._vector cimport sx_edge_map


cdef class EdgeMap:
    cdef sx_edge_map map
    cdef readonly object grid
    cdef object memory
