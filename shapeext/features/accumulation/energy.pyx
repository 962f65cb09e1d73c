# Tangent edge energy (Jurie and Schmid, section 2.1): E = the sum of w^2 over the contour points.
# A point's w^2 at every centre around it is a stamp, which depends only on the point's direction.

cdef enum:
    BLOCK_COLUMNS = 16
    BLOCK_SIZE = (2 * SX_ENERGY_REACH + SX_BAND) * 64


cdef void energy(const sx_contours* contours, const sx_circle* circle, int16_t* E,
                 ptrdiff_t stride) noexcept nogil:
    """`E` is pixel (0, 0) of a zeroed map of whole bands, with room for whole stamps on every side."""
    if circle.energy_reach == 7 and not contours.weighted:  # the paper's circle, for the compiler to unroll
        add_stamps(contours[0], circle.stamps, E, stride, 7, 32, False)
    else:
        add_stamps(contours[0], circle.stamps, E, stride, circle.energy_reach, circle.stamp_stride,
                   contours.weighted)


cdef inline void add_stamps(sx_contours contours, const int16_t* stamps, int16_t* E, ptrdiff_t stride,
                            int reach, int span, bint weighted) noexcept nogil:
    """The points of 16 columns of a band first meet in a block of their own, which stays aligned because
    stamp rows are padded with zeros and read at an offset."""
    cdef int16_t[BLOCK_SIZE + 32] memory
    cdef int16_t* block = <int16_t*>aligned(memory)
    cdef int rows = 2 * reach + SX_BAND, band, column, left, first, end, i
    cdef const int32_t* starts
    cdef float strength = 1
    memset(block, 0, rows * span * sizeof(int16_t))
    for band in range((contours.height + SX_BAND - 1) // SX_BAND):
        starts = contours.starts + band * <ptrdiff_t>(contours.width + 1)
        for column in range((contours.width + BLOCK_COLUMNS - 1) // BLOCK_COLUMNS):
            left = column * BLOCK_COLUMNS
            first, end = starts[left], starts[smaller(left + BLOCK_COLUMNS, contours.width)]
            if first == end:
                continue
            for i in range(first, end):
                if weighted:
                    strength = strength_of(contours.codes[i])
                add_stamp(block, stamps, contours.keys[i], reach, span, weighted, strength * strength)
            empty_block(block, E + (band * SX_BAND - reach) * stride + left - reach, stride, rows, span)


cdef inline void add_stamp(int16_t* block, const int16_t* stamps, uint32_t key, int reach, int span,
                           bint weighted, float gain) noexcept nogil:
    """Above its middle, a stamp is the lower half of its mirror image's."""
    cdef int size = (reach + 1) * span, dy
    cdef const int16_t* shifted = stamps + BLOCK_COLUMNS - (key >> SX_KEY_COLUMN_SHIFT & (BLOCK_COLUMNS - 1))
    cdef const int16_t* below = shifted + (key >> 1 & 63) * size
    cdef const int16_t* above = shifted + (-(key >> 1) & 63) * size
    cdef int16_t* middle = block + ((key >> SX_KEY_ROW_SHIFT & 7) + reach) * span
    add_row(middle, below, span, weighted, gain)
    for dy in range(1, reach + 1):
        add_row(middle + dy * span, below + dy * span, span, weighted, gain)
        add_row(middle - dy * span, above + dy * span, span, weighted, gain)


cdef inline void add_row(int16_t* E, const int16_t* w_squared, int span, bint weighted,
                         float gain) noexcept nogil:
    cdef int i, x
    if weighted:
        for x in range(span):
            E[x] += <int16_t>(w_squared[x] * gain + <float>0.5)
    else:
        for i in range(span // SHORT_LANES):
            x = i * SHORT_LANES
            store_short(E + x, load_short(E + x) + load_short(w_squared + x))


cdef inline void empty_block(int16_t* block, int16_t* E, ptrdiff_t stride, int rows, int span) noexcept nogil:
    cdef int row, i
    for row in range(rows):
        add_row(E + row * stride, block + row * span, span, False, 1)
        for i in range(span // SHORT_LANES):
            store_short(block + row * span + i * SHORT_LANES, splat_short(0))
