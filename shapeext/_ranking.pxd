from libc.stdint cimport int64_t


cdef inline void insert(float* distances, int64_t* indexes, int k, float distance,
                        int64_t index) noexcept nogil:
    """Put a distance into a sorted list of the k smallest, whose last one it beats."""
    cdef int place = k - 1
    while place > 0 and distances[place - 1] > distance:
        distances[place], indexes[place] = distances[place - 1], indexes[place - 1]
        place -= 1
    distances[place], indexes[place] = distance, index
