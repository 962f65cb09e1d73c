# The weight w of a contour point for a circle (Jurie and Schmid, section 2.1): closeness times tangency.
# Energy and entropy read the same w from tables, which saliency.py fills.

cdef inline float strength_of(uint32_t code) noexcept nogil:
    return <float>(code >> 24) * (<float>1 / <float>255)


cdef int weigh(const sx_neighbours* near, int count, float radius, float width) noexcept nogil:
    """Multiply each point's weight by w, and turn its gradient to point away from the centre.

    Only the positions, angles and weights that matter are kept. Returns their number.
    """
    cdef float negligible = 0.05, per_width = <float>1 / width
    cdef vfloat angle, outward, closeness, w
    cdef vint matters
    cdef int i = 0, kept = 0
    while i < count:
        angle = load(near.angle + i)
        outward = vcos(angle - load(near.bearing + i))  # its size is the tangency
        closeness = vgaussian((load(near.distance + i) - radius) * per_width)
        w = vabs(outward) * closeness
        matters = (w > negligible) & (lane_numbers() < count - i)
        store_chosen(near.x + kept, load_int(near.x + i), matters)
        store_chosen(near.y + kept, load_int(near.y + i), matters)
        store_chosen(near.angle + kept, <vint>choose(outward < splat(0), angle + <float>0.5, angle), matters)
        kept += store_chosen(near.weight + kept, <vint>(w * load(near.weight + i)), matters)
        i += LANES
    return kept
