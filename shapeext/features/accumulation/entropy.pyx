# Contour orientation entropy (Jurie and Schmid, section 2.1): H = -sum h log h, where each contour point
# adds w K to the histogram h, and the kernel K spreads its gradient direction over the bins.

cdef enum:
    BATCH = 16  # pixels
    GROUP = 8  # points that are added in one step
    BINS_AT_ONCE = 32
    ENOUGH = 640  # points in a batch
    MOST_SUPPORTERS = 2048  # points within the widest circle that settings allow
    LISTED = ENOUGH + MOST_SUPPORTERS + 32


cdef struct Supporters:
    # A place is 16 times a point's index in `weights`, and bits 3 to 9 of it choose its row of `spread`.
    uint32_t[LISTED] places
    uint32_t[LISTED] codes
    uint32_t[BATCH + 1] ends


cdef void entropies(const sx_contours* contours, const sx_circle* circle, const sx_pixel* pixels, int count,
                    int32_t* H) noexcept nogil:
    """`H` receives the pixels' entropies, up to SX_FULL_ENTROPY, and has room for 16 more."""
    cdef sx_contours points = contours[0]  # copies, which no store can touch, stay in registers
    cdef sx_circle tables = circle[0]
    cdef int done = 0
    while done < count:
        if points.weighted or tables.entropy_reach != 8 or tables.bins != 32:
            done += entropy_batch(&points, &tables, pixels + done, count - done, points.weighted, H + done)
        else:  # the paper's circle, which the compiler now knows
            done += entropy_batch(&points, &tables, pixels + done, count - done, False, H + done)


cdef inline int entropy_batch(const sx_contours* contours, const sx_circle* circle, const sx_pixel* pixels,
                              int count, bint weighted, int32_t* H) noexcept nogil:
    """Work on as many of the pixels as fill a batch, and return their number."""
    cdef Supporters near
    cdef int32_t[BATCH] totals, terms
    cdef int taken = 0, i
    near.ends[0] = 0
    while taken < smaller(count, BATCH) and near.ends[taken] < ENOUGH:
        near.ends[taken + 1] = list_supporters(contours, circle, pixels[taken], weighted, near.ends[taken],
                                               &near)
        taken += 1

    memset(totals, 0, sizeof(totals))
    memset(terms, 0, sizeof(terms))
    for i in range((circle.bins + BINS_AT_ONCE - 1) // BINS_AT_ONCE):
        add_histograms(&near, taken, circle.weights, circle.spread + i * BINS_AT_ONCE * SX_DIRECTIONS,
                       weighted, totals, terms)

    # With h = b / S for the bins b and their sum S, H = log S - sum b log b / S.
    cdef vfloat S, nats
    for i in range(BATCH // LANES):
        S = vmax(to_float(load_int(totals + i * LANES)), splat(1))
        nats = vlog(S) - to_float(load_int(terms + i * LANES)) / (<float>16 * S)
        nats = vmax(nats * circle.entropy_steps + <float>0.5, splat(0))
        store_int(H + i * LANES, truncated(vmin(nats, splat(<int>SX_FULL_ENTROPY))))
    return taken


cdef inline int list_supporters(const sx_contours* contours, const sx_circle* circle, sx_pixel at,
                                bint weighted, int count, Supporters* near) noexcept nogil:
    """Append the points that can have weight at a pixel, and pad to whole groups with weightless ones."""
    cdef int reach = circle.entropy_reach, side = 2 * reach + 1
    cdef int left = larger(at.x - reach, 0), right = smaller(at.x + reach + 1, contours.width)
    cdef int top = larger(at.y - reach, 0), bottom = smaller(at.y + reach, contours.height - 1)
    cdef int middle = (1 + reach * side + reach) * SX_DIRECTIONS, band, first, end, i, v
    cdef vshort strides = <vshort>splat_int(side * SX_DIRECTIONS << 16 | SX_DIRECTIONS), apart
    cdef vushort centre
    cdef vuint key, pixel
    cdef vint unseen, is_near, places
    cdef const int32_t* starts
    for band in range(<unsigned>top // SX_BAND, <unsigned>bottom // SX_BAND + 1):
        starts = contours.starts + band * <ptrdiff_t>(contours.width + 1)
        centre = <vushort>splat_int(<uint32_t>at.x << 16 | <uint16_t>(at.y - band * SX_BAND))
        first, end = starts[left], starts[right]
        while True:  # nearly always once, which the processor then predicts
            unseen = (end - first) - lane_numbers()
            for v in range(32 // LANES):
                i = first + v * LANES
                key = <vuint>load_int(contours.keys + i)
                pixel = key >> SX_KEY_COLUMN_SHIFT << 16 | (key >> SX_KEY_ROW_SHIFT & 7)
                apart = <vshort>(<vushort>pixel - centre)  # dy and dx, side by side
                is_near = (paired_products(apart, apart) <= circle.entropy_limit) & (unseen > v * LANES)
                if weighted:
                    store_chosen(near.codes + count, load_int(contours.codes + i), is_near)
                places = 8 * (paired_products(apart, strides) + (<vint>(key & 127) + middle))
                count += store_chosen(near.places + count, places, is_near)
            first += 32
            if first >= end:
                break
    memset(near.places + count, 0, GROUP * sizeof(uint32_t))
    if weighted:
        memset(near.codes + count, 0, GROUP * sizeof(uint32_t))
    return (count + GROUP - 1) & -GROUP


cdef inline void add_histograms(const Supporters* near, int pixels, const int16_t* weights, const int16_t* K,
                                bint weighted, int32_t* totals, int32_t* terms) noexcept nogil:
    """Add S and 16 sum b log b over 32 bins b of each pixel.

    All points go into one running histogram, whose differences are the pixels' own: a loop per pixel would
    end unpredictably.
    """
    cdef uint16_t[4 * LISTED + 2 * BINS_AT_ONCE] memory  # 32 bins for each 8 points
    cdef uint16_t* running = <uint16_t*>aligned(memory)
    cdef vushort[4] sums  # the narrowest vectors hold 8 bins
    cdef int vectors = BINS_AT_ONCE // SHORT_LANES, v, i
    cdef size_t group, point
    cdef const int16_t* spread
    cdef int16_t w
    for v in range(vectors):
        sums[v] = <vushort>splat_short(0)
        store_short(running + v * SHORT_LANES, <vshort>sums[v])
    for group in range(near.ends[pixels] // GROUP):
        for i in range(GROUP):
            point = group * GROUP + i
            w, spread = weights[near.places[point] >> 4], K + <size_t>(near.places[point] & 8 * 127) * 4
            if weighted:
                w = <int16_t>(w * strength_of(near.codes[point]))
            for v in range(vectors):
                sums[v] += scaled_products(splat_short(w), load_short(spread + v * SHORT_LANES))
        for v in range(vectors):
            store_short(running + (group + 1) * BINS_AT_ONCE + v * SHORT_LANES, <vshort>sums[v])

    cdef const uint16_t* before
    cdef const uint16_t* after
    cdef vuint pairs
    cdef vint even, odd, total, term
    for i in range(pixels):
        before = running + near.ends[i] // GROUP * BINS_AT_ONCE
        after = running + near.ends[i + 1] // GROUP * BINS_AT_ONCE
        total = term = splat_int(0)
        for v in range(vectors):
            pairs = <vuint>(<vushort>load_short(after + v * SHORT_LANES)
                            - <vushort>load_short(before + v * SHORT_LANES))
            even = <vint>(pairs & 65535)
            odd = <vint>(pairs >> 16)
            total += even + odd
            term += truncated(<float>16 * (times_log(to_float(even)) + times_log(to_float(odd))))
        totals[i] += sum_of_lanes(total)
        terms[i] += sum_of_lanes(term)


cdef inline vfloat times_log(vfloat b) noexcept nogil:
    return b * vlog(b)
