"""Contour points that can be looked up by pixel."""

import numpy as np

from shapeext._kernels cimport SX_BAND, SX_KEY_COLUMN_SHIFT, SX_KEY_ROW_SHIFT


cdef class EdgeMap:
    """The contours on `grid`, each point's code at its pixel and 0 elsewhere."""

    def __cinit__(self, Contours contours not None, grid):
        self.contours, self.grid = contours, grid
        self.height, self.width = contours.shape
        self.stride = self.width + 2 * FRAME
        cdef uint32_t[:, ::1] codes = np.zeros((self.height + 2 * FRAME, self.stride), np.uint32)
        self.memory, self.codes = codes, &codes[FRAME, FRAME]
        cdef Py_ssize_t band, i, row
        cdef uint32_t key
        with nogil:
            for band in range((self.height + SX_BAND - 1) // SX_BAND):
                row = band * (self.width + 1)
                for i in range(contours.points.starts[row], contours.points.starts[row + self.width]):
                    key = contours.points.keys[i]
                    codes[FRAME + band * SX_BAND + (key >> SX_KEY_ROW_SHIFT & 7),
                          FRAME + (key >> SX_KEY_COLUMN_SHIFT)] = contours.points.codes[i]
