/* One build of the rigid method's kernels. */
#include "target.h"
#include "rigid.h"

#include "responses.c"
#include "votes.c"
#include "alignment.c"
#include "appearance.c"

const sx_rigid_kernels TABLE(sx_rigid_kernels_) = {
    .respond = respond,
    .vote = vote,
    .match = match,
    .normal_equations = normal_equations,
    .dot = dot,
    .sample_lattice = sample_lattice,
    .lattice_equations = lattice_equations,
    .compare = compare,
};
