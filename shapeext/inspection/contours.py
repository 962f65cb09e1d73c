"""The stretches of a part's contour that are not there."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csgraph
from scipy.spatial import KDTree

from shapeext.core.geometry import transform_points
from shapeext.core.image import PreparedImage
from shapeext.inspection import standards
from shapeext.inspection._sampling import profiles
from shapeext.inspection.rectifying import check_hits, compose
from shapeext.inspection.reference import smooth
from shapeext.io.images import ImageLike
from shapeext.io.preparing import prepare_image
from shapeext.recognition.detections import Detections
from shapeext.recognition.model import Model

_NEIGHBOURS, _NEAR_FAULT = 2.5, 3.0  # pixels
_FEWEST_POINTS = 3


class Stretch(NamedTuple):
    """A missing piece of contour: the row of its detection, and (K, 2) points in order along it."""

    hit: int
    points: np.ndarray

    @property
    def length(self) -> float:
        """In pixels of the searched image."""
        return float(np.linalg.norm(np.diff(self.points, axis=0), axis=1).sum())


def missing_contours(model: Model, image: ImageLike | PreparedImage, found: Detections) -> list[Stretch]:
    """List where the image lacks an edge that good parts have, longest first.

    Examples
    --------
    >>> import shapeext as sx
    >>> from skimage import data
    >>> model = sx.train([sx.Example(data.horse())], "rigid")
    >>> lame = data.horse().copy()
    >>> lame[270:, 240:] = True
    >>> sx.missing_contours(model, lame, model.find(lame))[0].length > 80
    True
    """
    rigid, prepared, stretches = check_hits(model, found), prepare_image(image), []
    for hit, (example, pose) in enumerate(zip(found.examples.tolist(), found.transforms, strict=True)):
        variation = standards.variation(rigid, example)
        reference, view = variation.reference, variation.reference.view(prepared, pose)
        faulty = np.c_[np.divmod(variation.excess(view)[0], reference.shape[1])[::-1]]
        expected = smooth(variation.mean[:1], view.extra_blur)[0]
        wanted, shown = (
            np.diff(profiles(plane, reference.points, reference.normals, 1)[:, ::2])[:, 0]
            for plane in (expected, view.planes[0])
        )
        points = reference.points[shown < wanted / 2]
        points = points[KDTree(faulty).query(points)[0] <= _NEAR_FAULT]
        to_image = compose(pose, reference.transform)
        stretches += [Stretch(hit, transform_points(to_image, chain)) for chain in _chains(points)]
    return sorted(stretches, key=lambda stretch: -stretch.length)


def _chains(points: np.ndarray) -> list[np.ndarray]:
    """Link points into lines: the longest path through each tree of neighbours, and then its branches."""
    chains = []
    while len(points) >= _FEWEST_POINTS:
        tree = KDTree(points)
        links = csgraph.minimum_spanning_tree(tree.sparse_distance_matrix(tree, _NEIGHBOURS))
        groups = csgraph.connected_components(links, directed=False)[1]
        left = np.bincount(groups)[groups] >= _FEWEST_POINTS
        for group in np.unique(groups[left]):
            members = np.flatnonzero(groups == group)
            start = members[csgraph.dijkstra(links, False, members[0])[members].argmax()]
            distances, before = csgraph.dijkstra(links, False, start, return_predecessors=True)
            path = [members[distances[members].argmax()]]
            while path[-1] != start:
                path.append(before[path[-1]])
            chains.append(points[path])
            left[path] = False
        points = points[left]
    return chains
