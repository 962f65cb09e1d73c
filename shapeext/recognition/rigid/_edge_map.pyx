"""Contour points that can be looked up by pixel."""

import numpy as np

from libc.stdint cimport uint8_t, uint32_t

from shapeext._kernels cimport SX_ANGLE_STEPS, SX_BAND, SX_KEY_COLUMN_SHIFT, SX_KEY_ROW_SHIFT
from shapeext.recognition.rigid._vector cimport SX_MAP_FRAME


cdef class EdgeMap:
    """The contours on `grid`, laid out as ``sx_edge_map`` describes."""

    def __cinit__(self, Contours contours not None, grid):
        cdef Py_ssize_t width = contours.points.width, height = contours.points.height
        cdef Py_ssize_t columns = width + 2 * SX_MAP_FRAME, rows = height + 2 * SX_MAP_FRAME, band, i, x, y
        if rows * columns >= 1 << 29:
            raise ValueError("an edge map is addressed in 32 bits")
        cdef uint32_t[::1] codes = np.zeros(rows * columns, np.uint32)
        cdef uint8_t[::1] directions = np.zeros(2 * rows * columns, np.uint8)
        self.contours, self.grid, self.memory = contours, grid, (codes, directions)
        self.map = sx_edge_map(width, height, &codes[0], &directions[0])
        cdef uint32_t key, code
        with nogil:
            for band in range((height + SX_BAND - 1) // SX_BAND):
                for i in range(contours.points.starts[band * (width + 1)],
                               contours.points.starts[band * (width + 1) + width]):
                    key, code = contours.points.keys[i], contours.points.codes[i]
                    x = SX_MAP_FRAME + (key >> SX_KEY_COLUMN_SHIFT)
                    y = SX_MAP_FRAME + band * SX_BAND + (key >> SX_KEY_ROW_SHIFT & 7)
                    codes[y * columns + x] = code
                    code = 128 + code % SX_ANGLE_STEPS // (SX_ANGLE_STEPS // 128)
                    directions[y * columns + x] = directions[(columns + x) * rows + y] = code
