"""How an index turns images into vectors, and compares them."""

import json
from dataclasses import asdict, dataclass

import numpy as np
from numpy.typing import ArrayLike

from shapeext.core import checks
from shapeext.core.scale_space import ScaleSpace
from shapeext.io.images import ImageLike, as_grey
from shapeext.retrieval import signatures, spectrum
from shapeext.retrieval.content import is_blank
from shapeext.retrieval.distances import spectrum_distance

_LARGEST_VALUE = 1e6  # squares and their sums stay far inside single precision


@dataclass(frozen=True, kw_only=True)
class SpectrumSettings:
    """Makes an index use the paper's plain spectrum.

    `sigma` and `height` are those of `shape_spectrum`; `metric` and `p` those of `spectrum_distance`.
    """

    sigma: float = 2.0
    height: float = spectrum.DEFAULT_HEIGHT
    metric: str = "euclidean"
    p: float = 1.0

    def __post_init__(self) -> None:
        spectrum.check_surface(self.sigma, self.height)
        spectrum_distance([1], [1], self.metric, p=self.p)


@dataclass(frozen=True)
class Recipe:
    """The default signature, or the plain spectrum if there are `settings`."""

    settings: SpectrumSettings | None = None

    @classmethod
    def from_text(cls, text: str) -> "Recipe | None":
        """Return the recipe that an index recorded, or None if this release cannot follow it."""
        try:
            stored = json.loads(text)
            settings = {**stored["settings"], "p": float(stored["settings"].get("p", 1))}
            recipe = cls(SpectrumSettings(**settings) if stored["name"] == "spectrum" else None)
        except (ValueError, TypeError, KeyError):
            return None
        return recipe if json.loads(recipe.to_text()) == stored else None

    def to_text(self) -> str:
        name, version, settings = "signature", signatures.VERSION, {}
        if self.settings:
            name, version = "spectrum", spectrum.VERSION
            values = asdict(self.settings)
            # JSON has no infinity, so the order is text.
            settings = {**values, "p": str(float(values["p"]))}
        stored = {"name": name, "version": version, "length": self.length, "settings": settings}
        return json.dumps(stored, default=float)

    @property
    def length(self) -> int:
        return spectrum.BINS if self.settings else signatures.LENGTH

    @property
    def is_euclidean(self) -> bool:
        return self.settings is None or self.settings.metric == "euclidean"

    def describe(self, image: ImageLike, mask: ImageLike | None = None) -> np.ndarray:
        """Return the image's float32 vector, which is all zero if the image is blank."""
        if self.settings is None:
            return signatures.signature(image, mask=mask)
        sigma, height = self.settings.sigma, self.settings.height
        grey = as_grey(image)
        if is_blank(grey, ScaleSpace(grey)):
            return np.zeros(self.length, np.float32)
        return spectrum.shape_spectrum(grey, mask=mask, sigma=sigma, height=height, workers=1).astype("f4")

    def distances(self, query: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        if self.settings is None:
            return np.linalg.norm(vectors - query.astype(float), axis=1)
        return spectrum_distance(query, vectors, self.settings.metric, p=self.settings.p)

    def check_vectors(self, name: str, values: ArrayLike) -> np.ndarray:
        """Return `values` if they are rows that this recipe could compare."""
        rows = np.asarray(values)
        if rows.dtype.kind not in "biuf":
            raise TypeError(f"{name} must hold numbers, not {rows.dtype}")
        if rows.shape == (0,):
            return rows.reshape(0, self.length)
        if rows.ndim != 2 or rows.shape[1] != self.length:
            raise ValueError(f"{name} must have {self.length} values a signature, not the shape {rows.shape}")
        for value in (rows.min(initial=0), rows.max(initial=0)):
            checks.number(name, float(value), 0 if self.settings else -_LARGEST_VALUE, _LARGEST_VALUE)
        return rows
