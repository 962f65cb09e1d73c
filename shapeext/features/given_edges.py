"""A user's own edge map, in place of the Canny-Deriche contours."""

import numpy as np

from shapeext.core.scale_space import Grid
from shapeext.features._edges import Contours, pack_points
from shapeext.io.images import ImageLike, as_grey

_SIGMA = 1.5  # pixels over which an edge's direction is measured
_LEAST_AGREEMENT = 0.5  # a level's pixel whose edges point every way holds texture, and is left out


class GivenEdges:
    """The nonzero pixels of a thin edge map. The map gives their direction, and the image their sign."""

    def __init__(self, edges: ImageLike, grey: np.ndarray) -> None:
        from scipy import ndimage  # slow to import

        values = as_grey(edges, "edges")
        if values.shape != grey.shape:
            raise ValueError(f"edges has shape {values.shape}, but its image has {grey.shape}")
        if values.min() < 0:
            raise ValueError("edges must not be negative")
        where = np.nonzero(values)

        def gradient(plane: np.ndarray) -> np.ndarray:
            dx, dy = (ndimage.gaussian_filter(plane, 1, order, np.float32) for order in ((0, 1), (1, 0)))
            return dx + 1j * dy

        # Squaring doubles the angles, so that the opposite slopes on the two sides of a line add up.
        normals = np.exp(0.5j * np.angle(ndimage.gaussian_filter(gradient(values > 0) ** 2, _SIGMA)[where]))
        self._normals = np.where((normals.conj() * gradient(grey)[where]).real < 0, -normals, normals)
        self._points = np.c_[where[::-1]]
        self._strengths = values[where] / (float(values.max()) or 1)

    def contours(self, grid: Grid, weighted: bool) -> Contours:
        """Merge the edges that fall in each pixel of `grid`."""
        points = grid.from_image(self._points)
        columns, rows = np.rint(points).clip(0, (grid.width - 1, grid.height - 1)).astype(int).T
        _, first, groups, counts = np.unique(
            rows * grid.width + columns, return_index=True, return_inverse=True, return_counts=True
        )

        def mean(values: np.ndarray) -> np.ndarray:
            return (np.bincount(groups, values.real) + 1j * np.bincount(groups, values.imag)) / counts

        doubled, centres = mean(self._normals**2), mean(points @ (1, 1j))
        normals = np.sqrt(doubled)
        angles = np.angle(np.where((normals.conj() * mean(self._normals)).real < 0, -normals, normals))
        pixels = np.c_[columns, rows][first]
        offsets = np.c_[centres.real, centres.imag] - pixels
        keep = abs(doubled) >= _LEAST_AGREEMENT
        strengths, shape = mean(self._strengths).real, (grid.height, grid.width)
        return pack_points(
            pixels[keep], offsets[keep], angles[keep], strengths[keep], shape=shape, weighted=weighted
        )
