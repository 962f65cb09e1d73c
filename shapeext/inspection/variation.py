"""The variation model: which tones each pixel of a good part may take (Steger, Ulrich and Wiedemann, 2018).

A pixel may differ from the mean of the good examples by what they differ among themselves, by the view's
own noise, and by what a small movement of the edges near it would cause.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from shapeext.inspection._sampling import outside_band
from shapeext.inspection.fitting import deviation, robust_fit
from shapeext.inspection.reference import Reference, View, smooth

# Tones are in units of the example's contrast, and distances in its pixels.
LEAST_TONE = 0.08  # a smaller change of brightness is never a fault
_LEAST_COLOUR, _GREATEST_CAST = 0.15, 0.3
_NOISE_DEVIATIONS, _GREATEST_NOISE = 3.5, 0.45  # the cap keeps a part that is wrong all over from passing
# Edges may stray this far from the fitted deformation; 2.2 times the roughness is 3.6 normal deviations.
_LEAST_PLAY, _PLAY_PER_ROUGHNESS, _GREATEST_PLAY = 0.05, 2.2, 2.5
_PLAY_PER_SWELL = 1.0  # corners and joins do not swell as straight edges do
_COLOUR_PLAY = 1.0
_SPREAD_DEVIATIONS, _POOLING = 3.0, 3


class Variation:
    """The mean and spread of a reference and of the views of other good parts."""

    def __init__(self, reference: Reference, others: Sequence[View]) -> None:
        self.reference, self.mean, self.spread = reference, reference.planes, None
        if others:
            samples = np.array([reference.planes, *(self._completed(view) for view in others)])
            self.mean = samples.mean(axis=0)
            # A few examples show only some of the places where a region can vary, so neighbours pool theirs.
            variance = ndimage.maximum_filter(samples.var(axis=0, ddof=1), 2 * _POOLING + 1, axes=(1, 2))
            self.spread = _SPREAD_DEVIATIONS * np.sqrt(np.maximum(variance, smooth(variance, _POOLING**2)))

    def excess(self, view: View) -> tuple[np.ndarray, np.ndarray]:
        """Return the flat indices of the pixels whose tones are not allowed, and by how much they are off."""
        play = max(_PLAY_PER_ROUGHNESS * view.roughness, _PLAY_PER_SWELL * abs(view.swell))
        play = min(_LEAST_PLAY + play, _GREATEST_PLAY)
        expected = smooth(self.mean[: len(view.planes)], view.extra_blur)
        samples, inspected = self.reference.lighting.places, self.reference.inspected
        if view.seen is not None:
            samples, inspected = samples[view.seen.ravel()[samples]], inspected & view.seen
        excesses = []
        for number, (plane, wanted) in enumerate(zip(self._balanced(view), expected, strict=True)):
            noise = deviation(plane.ravel()[samples] - wanted.ravel()[samples])
            tolerance = math.hypot(_LEAST_COLOUR if number else LEAST_TONE, _NOISE_DEVIATIONS * noise)
            leeway = play + _COLOUR_PLAY * bool(number)
            spread = None if self.spread is None else self.spread[number]
            excesses.append(
                outside_band(
                    plane, wanted, inspected.view(np.uint8), spread, min(tolerance, _GREATEST_NOISE), leeway
                )
            )
        places, amounts = map(np.concatenate, zip(*excesses, strict=True))
        places, numbers = np.unique(places, return_inverse=True)
        return places, np.sqrt(np.bincount(numbers, amounts**2))

    def _balanced(self, view: View) -> list[np.ndarray]:
        """Return the view's planes less what another white balance or saturation explains."""
        if len(view.planes) == 1:
            return [view.planes[0]]
        samples, own, planes = self.reference.lighting.places, self.reference.planes, []
        design = np.c_[np.ones(len(samples)), own.reshape(3, -1)[:, samples].T]
        for number, plane in enumerate(view.planes):
            fitted = robust_fit(
                design, plane.take(samples) - design[:, 1 + number], 3 * _LEAST_COLOUR, ridge=0.1
            )
            # The bounds keep a part of another colour from passing as a change of light.
            mixing = fitted[1:].clip(-_GREATEST_CAST, _GREATEST_CAST).astype(np.float32)
            planes.append(plane - np.tensordot(mixing, own, 1) - float(fitted[0]))
        return planes

    def _completed(self, view: View) -> np.ndarray:
        """Return the view's planes, with the reference's own where it has none."""
        planes = np.array([*self._balanced(view), *self.reference.planes[len(view.planes) :]])
        return planes if view.seen is None else np.where(view.seen, planes, self.reference.planes)
