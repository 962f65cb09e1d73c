# The descriptor (Jurie and Schmid, section 3.1): a soft histogram of the contour points in an annulus, over
# rings, sectors and, beyond the paper, edge orientations.

cdef void annulus(const sx_neighbours* near, int count, const sx_annulus* shape, void* scratch,
                  float* bins) noexcept nogil:
    """`bins` is [ring][sector][orientation], and sums to 1.

    `scratch` holds four floats for each bin, and for one ring more.
    """
    cdef int per_ring = shape.sectors * shape.orientations, size = shape.rings * per_ring, run, i
    cdef int cycle = shape.orientations if shape.orientations > 1 else shape.sectors
    memset(scratch, 0, (size + per_ring) * sizeof(four))
    if shape.orientations > 1:
        fill_slots(near, count, shape, True, <four*>scratch)
    else:
        fill_slots(near, count, shape, False, <four*>scratch)

    # Ring r is the outer share of slot ring r and the inner share of the next.
    cdef const float* below
    cdef const float* above
    cdef float carried
    for run in range(size // cycle):
        below = <float*>scratch + 4 * run * cycle
        above = below + 4 * per_ring
        carried = below[4 * cycle - 1] + above[4 * cycle - 3]
        for i in range(cycle):
            bins[run * cycle + i] = (below[4 * i + 2] + above[4 * i]) + carried
            carried = below[4 * i + 3] + above[4 * i + 1]
    normalise(bins, size)


cdef inline void fill_slots(const sx_neighbours* near, int count, const sx_annulus* shape,
                            bint has_orientations, four* slots) noexcept nogil:
    """A point's shares of two rings and two bins of the last axis go into one slot of four floats, so that
    neighbouring points never overlap in part, which would stall their stores."""
    cdef int sectors = shape.sectors, last = shape.orientations if has_orientations else 1, first = 0, i
    cdef vfloat unbounded, weight, radial, inner, outer, across, along
    cdef vint ring, sector, slot
    cdef float[5][MOST_LANES] shares
    cdef int32_t[2][MOST_LANES] places
    cdef four corners, beyond
    cdef uint32_t lanes
    while first < count:
        unbounded = (load(near.log_distance + first) - shape.log_origin) * shape.per_ring
        weight = choose(unbounded > splat(0), load(near.weight + first), splat(0))
        radial = vmin(vmax(unbounded, splat(0)), splat(shape.rings + <float>0.9999))
        ring = truncated(radial)
        outer = weight * (radial - to_float(ring))
        inner = weight - outer
        sector = cyclic_bin(load(near.bearing + first) - shape.turn, sectors, &across)
        slot = (ring * sectors + sector) * last
        if has_orientations:
            slot += cyclic_bin(<float>2 * (load(near.angle + first) - shape.turn), last, &along)
        else:
            along = across

        store(shares[0], inner - inner * along)
        store(shares[1], inner * along)
        store(shares[2], outer - outer * along)
        store(shares[3], outer * along)
        store(shares[4], across)
        store_int(places[0], slot)
        store_int(places[1], slot + last - ((sector == sectors - 1) & (sectors * last)))
        lanes = lane_bits((weight > splat(0)) & (lane_numbers() < count - first))
        while lanes:
            i = lowest_lane(lanes)
            lanes &= lanes - 1
            corners = four_of(shares[0][i], shares[1][i], shares[2][i], shares[3][i])
            if has_orientations:
                beyond = corners * shares[4][i]
                slots[places[0][i]] += corners - beyond
                slots[places[1][i]] += beyond
            else:
                slots[places[0][i]] += corners
        first += LANES


cdef inline vint cyclic_bin(vfloat turns, int count, vfloat* share) noexcept nogil:
    """Split a position in turns into one of `count` bins and the share of the next."""
    turns += <float>8  # positive, and coarse enough that the fraction stays clear of 1
    cdef vfloat position = (turns - to_float(truncated(turns))) * <float>count
    cdef vint whole = truncated(position)
    share[0] = position - to_float(whole)
    return whole


cdef inline void normalise(float* bins, int size) noexcept nogil:
    """Sixteen partial sums give the same total with any number of lanes."""
    cdef float[16] totals
    cdef int whole = size // 16 * 16, i, at
    memset(totals, 0, sizeof(totals))
    memcpy(totals, bins + whole, (size - whole) * sizeof(float))
    for i in range(whole // LANES):
        at = i * LANES
        store(totals + at % 16, load(totals + at % 16) + load(bins + at))
    cdef float share = <float>1 / (sum_of_16(totals) + <float>1e-20)
    for i in range(size):
        bins[i] *= share
