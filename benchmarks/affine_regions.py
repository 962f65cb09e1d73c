"""What upgrading circles to ellipses gains under a change of viewpoint."""

import numpy as np
from scipy.spatial.distance import cdist

import shapeext as sx
from benchmarks.repeatability import correct_matches, one_to_one, project, shape_matches, view_pairs


def ellipses(regions, homography):
    """Return the centres and the 2 x 2 frames of regions, as a homography maps them."""
    mapped = np.c_[regions.centers, np.ones(len(regions))] @ homography.T
    centres = mapped[:, :2] / mapped[:, 2:]
    jacobians = (homography[:2, :2] - centres[:, :, None] * homography[2, :2]) / mapped[:, 2, None, None]
    return centres, jacobians @ regions.shapes * regions.radii[:, None, None]


def overlaps(centres, frames, other_centres, other_frames):
    """Return intersection over union for pairs of ellipses, by sampling the first of each."""
    lattice = np.mgrid[-1:1:40j, -1:1:40j].reshape(2, -1)
    disc = lattice[:, np.hypot(*lattice) <= 1]
    seen = np.linalg.solve(other_frames, frames @ disc + (centres - other_centres)[..., None])
    area, other_area = abs(np.linalg.det(frames)), abs(np.linalg.det(other_frames))
    shared = area * ((seen**2).sum(axis=1) <= 1).mean(axis=1)
    return shared / (area + other_area - shared)


def repeatability(first, second, homography, affine, count=1000):
    """The share of the strongest regions in the common area that overlap a partner by 60% or more."""

    def strongest(image, other, transform):
        regions = sx.detect_regions(image, affine=affine, workers=1)
        x, y, _ = project(np.c_[regions.centers, regions.radii], transform).T
        return regions[(x >= 0) & (y >= 0) & (x < other.shape[1]) & (y < other.shape[0])][:count]

    a = ellipses(strongest(first, second, homography), homography)
    b = ellipses(strongest(second, first, np.linalg.inv(homography)), np.eye(3))
    agree = cdist(a[0], b[0]) < np.linalg.norm(b[1], axis=(1, 2))
    i, j = np.nonzero(agree)
    agree[i, j] = overlaps(a[0][i], a[1][i], b[0][j], b[1][j]) >= 0.6
    return one_to_one(agree) / min(agree.shape)


def tables(data):
    rows = [
        [name]
        + [repeatability(first, second, homography, affine) for affine in (False, True)]
        + [
            correct_matches(*shape_matches(first, second, affine=affine, workers=1), homography)
            for affine in (False, True)
        ]
        for name, first, second, homography in view_pairs(data)
    ]
    header = ["Pair", "Repeatability, circles", "Ellipses", "Correct matches, circles", "Ellipses"]
    yield "Affine regions", header, rows
