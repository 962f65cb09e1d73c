"""Undoing uneven light: ``view = offset + gain * example``, with both smooth over the part."""

import numpy as np
from numpy.polynomial.legendre import legvander

from shapeext.inspection.fitting import quantile, robust_fit

_SAMPLES, _CANDIDATES = 1000, 50_000
_TRUSTED = 0.12  # of the contrast: a tone this near to the fit is no outlier
_OFFSET_DEGREE, _GAIN_DEGREE = 3, 2
_GREATEST_RATIO = 3  # between the light at one place and over the whole part


class Lighting:
    """Fits the light on views of one example, whose contrast is 1."""

    def __init__(self, plane: np.ndarray, inspected: np.ndarray) -> None:
        # Rare tones are drawn as often as common ones, and edges seldom, since blur changes their tones.
        every = 1 + int(np.sqrt(plane.size / _CANDIDATES))
        y, x = (every * each for each in np.nonzero(inspected[::every, ::every]))
        places = y * plane.shape[1] + x if len(y) else np.flatnonzero(inspected)
        tones, flat = plane.ravel()[places], plane.ravel()
        steps = (
            flat.take(places + step, mode="clip") - flat.take(places - step, mode="clip")
            for step in (1, plane.shape[1])
        )
        steepness = np.hypot(*steps) / 2
        dark = tones < (quantile(tones, 0.001) + quantile(tones, 0.999)) / 2
        chances = 1 / (1 + (steepness / 0.05) ** 2).astype(float)
        chances /= np.bincount(dark, chances)[dark.astype(int)]
        turns = (np.arange(_SAMPLES) + np.random.default_rng(0).random(_SAMPLES)) / _SAMPLES
        chosen = np.searchsorted(chances.cumsum() / chances.sum(), turns).clip(max=len(places) - 1)
        self.places, self._dark = places[chosen], dark[chosen]

        self._rows, self._columns = (
            legvander(np.linspace(-1, 1, side), _OFFSET_DEGREE).astype(np.float32) for side in plane.shape
        )
        degrees = np.add.outer(*2 * [np.arange(_OFFSET_DEGREE + 1)])
        self._terms = np.array([degrees <= _OFFSET_DEGREE, degrees <= _GAIN_DEGREE])
        y, x = np.unravel_index(self.places, plane.shape)
        basis = (self._rows[y, :, None] * self._columns[x, None, :]).astype(float)
        self._offset_basis, self._gain_basis = (basis[:, terms] for terms in self._terms)
        self._ridge = np.concatenate([1e-3 + 0.1 * degrees[terms] ** 2 for terms in self._terms])

    def fit(
        self, view: np.ndarray, expected: np.ndarray, seen: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the planes of offset and gain."""
        used = slice(None) if seen is None else seen.ravel()[self.places]
        tones, values, dark = (
            expected.ravel()[self.places][used],
            view.ravel()[self.places][used],
            self._dark[used],
        )
        low, high, own_low, own_high = (
            quantile(each[side], 0.5) for each in (values, tones) for side in (dark, ~dark)
        )
        gain = (high - low) / max(own_high - own_low, 1e-3)
        if gain <= 0 or dark.all() or not dark.any():  # little of the part is there
            gain = float(np.ptp(view)) or 1.0
        offset = quantile(values - gain * tones, 0.5)

        middle = (own_low + own_high) / 2
        design = np.c_[self._offset_basis[used], self._gain_basis[used] * (tones - middle)[:, None]]
        changes = (values - offset) / gain - tones
        fitted = robust_fit(design, changes, 4 * _TRUSTED, ridge=self._ridge, rounds=2)
        fitted += robust_fit(design, changes - design @ fitted, _TRUSTED, ridge=self._ridge, rounds=3)
        coefficients = np.zeros(self._terms.shape, np.float32)
        coefficients[self._terms] = gain * fitted
        coefficients[0] -= middle * coefficients[1]
        coefficients[:, 0, 0] += offset, gain
        offsets, gains = self._rows @ (coefficients @ self._columns.T)
        return offsets, gains.clip(gain / _GREATEST_RATIO, gain * _GREATEST_RATIO, out=gains)
