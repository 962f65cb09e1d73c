/* Soft histograms of contour points over rings, sectors and edge orientations. */

/* Splits a position in turns into one of `count` bins and the share of the next. */
INLINE vint cyclic_bin(vfloat turns, int count, vfloat *share) {
    turns += 8.0f; /* positive, and coarse enough that the fraction stays clear of 1 */
    const vfloat position = (turns - to_float(truncated(turns))) * (float)count;
    const vint bin = truncated(position);
    *share = position - to_float(bin);
    return bin;
}

/* A point's shares of two rings and two bins of the last axis go into one slot of four floats, so that
 * neighbouring points never overlap in part, which would stall their stores. */
INLINE void fill_slots(const sx_neighbours *near, int count, const sx_annulus *shape, int has_orientations, four *slots) {
    const int sectors = shape->sectors, last = has_orientations ? shape->orientations : 1;
    for (int first = 0; first < count; first += LANES) {
        const vfloat unbounded = (load(near->log_distance + first) - shape->log_origin) * shape->per_ring;
        const vfloat weight = choose(unbounded > 0.0f, load(near->weight + first), splat(0));
        const vfloat radial = vmin(vmax(unbounded, splat(0)), splat(shape->rings + 0.9999f));
        const vint ring = truncated(radial);
        const vfloat outer = weight * (radial - to_float(ring)), inner = weight - outer;
        vfloat across, along;
        const vint sector = cyclic_bin(load(near->bearing + first) - shape->turn, sectors, &across);
        vint orientation = {0};
        if (has_orientations)
            orientation = cyclic_bin(2.0f * (load(near->angle + first) - shape->turn), last, &along);
        else
            along = across;
        const vint slot = (ring * sectors + sector) * last + orientation;

        float shares[5][LANES];
        int32_t places[2][LANES];
        store(shares[0], inner - inner * along);
        store(shares[1], inner * along);
        store(shares[2], outer - outer * along);
        store(shares[3], outer * along);
        store(shares[4], across);
        store_int(places[0], slot);
        store_int(places[1], slot + last - ((sector == sectors - 1) & (sectors * last)));
        for (uint32_t lanes = lane_bits((weight > 0.0f) & (lane_numbers() < count - first)); lanes; lanes &= lanes - 1) {
            const int i = __builtin_ctz(lanes);
            const four corners = {shares[0][i], shares[1][i], shares[2][i], shares[3][i]};
            const four next = has_orientations ? corners * shares[4][i] : (four){0};
            slots[places[0][i]] += corners - next;
            if (has_orientations) slots[places[1][i]] += next;
        }
    }
}

/* `bins` is [ring][sector][orientation], and sums to 1. `scratch` holds four floats per bin of one ring more. */
static void annulus(const sx_neighbours *near, int count, const sx_annulus *shape, void *scratch, float *bins) {
    const int per_ring = shape->sectors * shape->orientations, size = shape->rings * per_ring;
    const int cycle = shape->orientations > 1 ? shape->orientations : shape->sectors;
    four *slots = memset(scratch, 0, (size + per_ring) * sizeof(four));
    if (shape->orientations > 1)
        fill_slots(near, count, shape, 1, slots);
    else
        fill_slots(near, count, shape, 0, slots);

    /* Ring r is the outer share of slot ring r and the inner share of the next. */
    for (int first = 0; first < size; first += cycle) {
        const four *below = slots + first, *above = below + per_ring;
        float carried = below[cycle - 1][3] + above[cycle - 1][1];
        for (int i = 0; i < cycle; i++) {
            bins[first + i] = (below[i][2] + above[i][0]) + carried;
            carried = below[i][3] + above[i][1];
        }
    }
    float totals[16] = {0};
    memcpy(totals, bins + size / 16 * 16, size % 16 * sizeof(float));
    for (int i = 0; i < size / 16 * 16; i += LANES) store(totals + i % 16, load(totals + i % 16) + load(bins + i));
    const float share = 1 / (sum_of_16(totals) + 1e-20f);
    for (int i = 0; i < size; i++) bins[i] *= share;
}
