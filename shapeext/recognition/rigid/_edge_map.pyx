"""Contour points that can be looked up by pixel."""

import numpy as np

from libc.stdint cimport uint8_t, uint32_t

from shapeext._kernels cimport SX_ANGLE_STEPS, SX_BAND, SX_KEY_COLUMN_SHIFT, SX_KEY_ROW_SHIFT
from shapeext.features._edges cimport Contours
from shapeext.recognition.rigid._vector cimport SX_MAP_FRAME


cdef class EdgeMap:
    """The contours on `grid`, laid out as ``sx_edge_map`` describes. It starts empty."""

    def __cinit__(self, grid):
        cdef Py_ssize_t size = (grid.width + 2 * SX_MAP_FRAME) * (grid.height + 2 * SX_MAP_FRAME)
        if size >= 1 << 29:
            raise ValueError("an edge map is addressed in 32 bits")
        cdef uint32_t[::1] codes = np.zeros(size, np.uint32)
        cdef uint8_t[::1] directions = np.zeros(2 * size, np.uint8)
        self.grid, self.memory = grid, (codes, directions)
        self.map = sx_edge_map(grid.width, grid.height, &codes[0], &directions[0])

    def add(self, Contours contours not None, Py_ssize_t left=0, Py_ssize_t top=0):
        """Enter the contours of the part of the grid that starts at this column and row."""
        cdef Py_ssize_t width = contours.points.width, height = contours.points.height, band, i, x, y
        if not (0 <= left <= self.map.width - width and 0 <= top <= self.map.height - height):
            raise ValueError("the contours do not lie on the map")
        cdef Py_ssize_t columns = self.map.width + 2 * SX_MAP_FRAME, rows = self.map.height + 2 * SX_MAP_FRAME
        cdef uint32_t* codes = <uint32_t*>self.map.codes
        cdef uint8_t* directions = <uint8_t*>self.map.directions
        cdef uint32_t key, code
        with nogil:
            for band in range((height + SX_BAND - 1) // SX_BAND):
                for i in range(contours.points.starts[band * (width + 1)],
                               contours.points.starts[band * (width + 1) + width]):
                    key, code = contours.points.keys[i], contours.points.codes[i]
                    x = SX_MAP_FRAME + left + (key >> SX_KEY_COLUMN_SHIFT)
                    y = SX_MAP_FRAME + top + band * SX_BAND + (key >> SX_KEY_ROW_SHIFT & 7)
                    codes[y * columns + x] = code
                    code = 128 + code % SX_ANGLE_STEPS // (SX_ANGLE_STEPS // 128)
                    directions[y * columns + x] = directions[(columns + x) * rows + y] = code
