"""The two ways in which an index can turn images into vectors."""

import json
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, Protocol

import numpy as np

from shapeext.core.scale_space import ScaleSpace
from shapeext.io.images import ImageLike, as_grey
from shapeext.retrieval.describing import signatures, spectrum
from shapeext.retrieval.describing.content import is_blank
from shapeext.retrieval.describing.distances import spectrum_distance
from shapeext.retrieval.index.vectors import VectorSpace


class Describer(Protocol):
    @property
    def space(self) -> VectorSpace: ...

    def describe(self, image: ImageLike, mask: ImageLike | None = None) -> np.ndarray:
        """Return the image's float32 vector, which is all zero if the image is blank."""

    def recipe(self) -> str:
        """Return the text by which an index file records what made its vectors."""


@dataclass(frozen=True)
class SignatureDescriber:
    """The default: `signature`."""

    space = VectorSpace(signatures.LENGTH)

    def describe(self, image: ImageLike, mask: ImageLike | None = None) -> np.ndarray:
        return signatures.signature(image, mask=mask)

    def recipe(self) -> str:
        return _recipe("signature", signatures.VERSION, signatures.LENGTH, {})


@dataclass(frozen=True, kw_only=True)
class SpectrumSettings:
    """Makes an index use the paper's plain spectrum.

    `sigma` and `height` are those of `shape_spectrum`; `metric` and `p` those of `spectrum_distance`.

    Examples
    --------
    >>> import shapeext as sx
    >>> index = sx.Index(spectrum=sx.SpectrumSettings(metric="hellinger"))
    >>> index.describe(np.eye(40)).shape
    (101,)
    """

    sigma: float = 2.0
    height: float = spectrum.DEFAULT_HEIGHT
    metric: str = "euclidean"
    p: float = 1.0

    def __post_init__(self) -> None:
        spectrum.check_surface(self.sigma, self.height)
        spectrum_distance([1], [1], self.metric, p=self.p)


@dataclass(frozen=True)
class SpectrumDescriber:
    """The plain spectrum (Nastar, section 4.1)."""

    settings: SpectrumSettings

    @property
    def space(self) -> VectorSpace:
        metric = partial(spectrum_distance, metric=self.settings.metric, p=self.settings.p)
        return VectorSpace(spectrum.BINS, False, None if self.settings.metric == "euclidean" else metric)

    def describe(self, image: ImageLike, mask: ImageLike | None = None) -> np.ndarray:
        sigma, height = self.settings.sigma, self.settings.height
        grey = as_grey(image)
        if is_blank(grey, ScaleSpace(grey)):
            return np.zeros(spectrum.BINS, np.float32)
        return spectrum.shape_spectrum(grey, mask=mask, sigma=sigma, height=height, workers=1).astype("f4")

    def recipe(self) -> str:
        # JSON has no infinity, so the order is text.
        settings = {**asdict(self.settings), "p": str(float(self.settings.p))}
        return _recipe("spectrum", spectrum.VERSION, spectrum.BINS, settings)


def describer_for(recipe: str) -> Describer | None:
    """Return the describer that an index recorded, or None if this release has none like it."""
    try:
        stored = json.loads(recipe)
        settings = {**stored["settings"], "p": float(stored["settings"].get("p", 1))}
        is_spectrum = stored["name"] == "spectrum"
        describer = SpectrumDescriber(SpectrumSettings(**settings)) if is_spectrum else SignatureDescriber()
    except (ValueError, TypeError, KeyError):
        return None
    return describer if json.loads(describer.recipe()) == stored else None


def _recipe(name: str, version: int, length: int, settings: dict[str, Any]) -> str:
    return json.dumps(
        {"name": name, "version": version, "length": length, "settings": settings}, default=float
    )
