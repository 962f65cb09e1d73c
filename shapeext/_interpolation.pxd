from cython cimport floating


cdef inline float interpolated(const float[:, :] plane, floating x, floating y) noexcept nogil:
    """The value between pixels. Outside the plane its border repeats."""
    cdef int last_column = plane.shape[1] - 1, last_row = plane.shape[0] - 1
    x, y = min(x, last_column) if x > 0 else 0, min(y, last_row) if y > 0 else 0
    cdef int left = <int>x, top = <int>y, right = min(left + 1, last_column), bottom = min(top + 1, last_row)
    cdef float across = x - left, down = y - top
    cdef float above = plane[top, left] + across * (plane[top, right] - plane[top, left])
    cdef float below = plane[bottom, left] + across * (plane[bottom, right] - plane[bottom, left])
    return above + down * (below - above)
