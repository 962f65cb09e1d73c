"""Where contour points lie around each region (Jurie and Schmid, section 3.1)."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from shapeext.core import checks
from shapeext.core.records import Record
from shapeext.features._descriptors import AnnulusHistograms
from shapeext.features._edges import Contours
from shapeext.features._hooks import bin_points
from shapeext.features.hooks import LowLevelCallable, check_hook
from shapeext.features.levels import Describe
from shapeext.features.regions import Regions, search_image
from shapeext.features.settings import DEFAULT_SETTINGS, RegionSettings
from shapeext.io.images import ImageLike


@dataclass(frozen=True, eq=False, repr=False)
class Features(Record):
    """Regions, strongest first, and their descriptors.

    Attributes
    ----------
    regions : Regions
    descriptors : (N, 128) float32
        4 rings, from the inside out, of 32 sectors each. A row sums to 1.
    """

    regions: Regions
    descriptors: np.ndarray


@dataclass(frozen=True)
class Annulus:
    """A descriptor: the share of contour points in each ring, sector and edge orientation.

    The defaults are the paper's. `inner` and `outer` are in region radii.
    """

    rings: int = 4
    sectors: int = 32
    orientations: int = 1
    inner: float = 0.5
    outer: float = 2.0
    oriented: bool = False

    @property
    def size(self) -> int:
        """The length of a descriptor."""
        return self.rings * self.sectors * self.orientations

    def __call__(self, contours: Contours, circles: np.ndarray) -> np.ndarray:
        return self.compiled()(contours, circles)

    def compiled(self) -> AnnulusHistograms:
        """Return the same descriptor in the form that a search calls without the GIL."""
        return AnnulusHistograms(
            self.rings, self.sectors, self.orientations, self.inner, self.outer, self.oriented
        )

    def at_angle(self, contours: Contours, circles: np.ndarray, angle: float) -> np.ndarray:
        """Describe the regions as they would be if the image were turned back by `angle`."""
        turned = circles.copy()
        turned[:, 3] = angle
        return self._turning(contours, turned)

    def mirrored(self, descriptors: np.ndarray) -> np.ndarray:
        """Return the descriptors of the same regions mirrored left to right; `sectors` must be even."""
        return descriptors.take(self._mirrored_bins, axis=1)

    @cached_property
    def _turning(self) -> "Annulus":
        return replace(self, oriented=True)

    @cached_property
    def _mirrored_bins(self) -> np.ndarray:
        bins = np.arange(self.size).reshape(self.rings, self.sectors, self.orientations)
        sectors, orientations = self.sectors // 2 - np.arange(self.sectors), -np.arange(self.orientations)
        return bins[:, sectors][:, :, orientations].ravel()


@dataclass(frozen=True)
class Binning:
    """Your own descriptor.

    Attributes
    ----------
    callback
        A `scipy.LowLevelCallable` that adds one contour point to the bins; see docs/extending.md.
    size
        The number of bins.
    reach
        Points up to this many radii from the centre are passed to the callback.
    """

    callback: LowLevelCallable
    size: int
    reach: float = 2.5

    def __post_init__(self) -> None:
        check_hook("binning", self.callback)
        checks.integer("size", self.size, 1, 65536)
        checks.number("reach", self.reach, 0.1, 20)


def _bin(binning: Binning, oriented: bool, contours: Contours, circles: np.ndarray) -> np.ndarray:
    counts = bin_points(binning.callback, contours, circles, binning.size, binning.reach, oriented)
    if not (np.isfinite(counts) & (counts >= 0)).all():
        raise ValueError("binning must leave finite counts that are not negative")
    return counts / (counts.sum(axis=1, keepdims=True) + np.float32(1e-20))


def _describer(binning: Binning | None, oriented: bool) -> Describe:
    if binning is None:
        return Annulus(oriented=oriented).compiled()
    if not isinstance(binning, Binning):
        raise TypeError(f"binning must be a Binning, not {type(binning).__name__}")
    return partial(_bin, binning, oriented)


def extract_features(
    image: ImageLike,
    oriented: bool = False,
    *,
    affine: bool = False,
    binning: Binning | None = None,
    edges: ImageLike | None = None,
    mask: ImageLike | None = None,
    radius_range: tuple[float, float] | None = None,
    max_count: int | None = None,
    settings: RegionSettings = DEFAULT_SETTINGS,
    workers: int | None = None,
) -> Features:
    """Find regions and describe the contours around them.

    With `oriented`, sectors start at each region's angle, so that descriptors do not change when the
    image turns. With `affine`, rings follow each region's ellipse, so that descriptors change little
    with the viewpoint. A `binning` replaces the rings and sectors. The other arguments are those of
    `detect_regions`.
    """
    describe = _describer(binning, bool(oriented))
    return Features(
        *search_image(image, describe, affine, edges, mask, radius_range, max_count, settings, workers)
    )
