"""The joint spectra of docs/search.md, literally and in double precision."""

import numpy as np
from scipy import ndimage

from tests.reference.spectrum import derivatives


def joint_histogram(weights, *axes):
    """Each axis is (values from 0 to 1, bins); a bin's share falls linearly to its neighbours' centres."""
    shares = weights
    for values, bins in axes:
        tents = np.maximum(1 - abs(values.clip(0, 1) * (bins - 1) - np.arange(bins)[:, None]), 0)
        shares = shares[..., None, :] * tents
    return np.sqrt(shares.sum(axis=-1).ravel() / shares.sum())


def blurred(plane, sigma):
    return ndimage.gaussian_filter(plane, sigma, mode="nearest", radius=int(3 * sigma) + 1)


def patch_spectra(image, mask, centre, axes, half_size, variance):
    offsets = np.mgrid[-84:85, -84:85][::-1]
    points = np.tensordot(axes, offsets, 1) + centre[:, None, None]
    size = np.array(image.shape[::-1])[:, None, None]

    def sampled(plane):
        return ndimage.map_coordinates(plane, points.clip(1, size - 2)[::-1], float, 2, prefilter=False)

    radius = np.hypot(*offsets) / 48
    inside = (np.reshape(half_size, (2, 1, 1)) - abs(points - (size - 1) / 2)) / (
        2 * np.linalg.det(axes) ** 0.5
    )
    window = ((1.65 - radius) / 0.8).clip(0, 1) * inside.clip(0, 1).prod(axis=0) * sampled(mask)
    window, radius = window[::2, ::2].ravel(), radius[::2, ::2].ravel()

    finest = blurred(sampled(image), (2 - variance) ** 0.5)
    plane = finest[::2, ::2]
    deviation = np.cov(plane.ravel(), aweights=window, ddof=0) ** 0.5
    levels = [(1.2, [values[::2, ::2] for values in derivatives(finest)])]
    for sigma in (1.2, 2.4, 4.8):
        plane = blurred(plane, sigma * 0.75**0.5)
        levels.append((sigma, derivatives(plane)))

    scales = []
    for sigma, level in levels:
        p, q, r, s, t = (
            v.ravel() * sigma**n / deviation for v, n in zip(level, (1, 1, 2, 2, 2), strict=True)
        )
        spread, slope = np.hypot((r - t) / 2, s) + 1e-3, np.hypot(p, q) + 1e-3
        k1, k2 = (r + t) / 2 + spread, (r + t) / 2 - spread
        curved = np.sqrt((k1**2 + k2**2) / 2)
        scales.append(
            {
                "weight": window / (1 + 0.02 / np.hypot(curved, slope)),
                "shape": 0.5 - np.arctan((k1 + k2) / (k1 - k2)) / np.pi,
                "curved": curved / (curved + 0.1),
                "steep": slope / (slope + 2 * curved),
                "gradient": (p + 1j * q) / slope,
                "axis": ((r - t) / 2 + 1j * s) / spread,
            }
        )

    spectra = []
    for own, wider in zip(scales, (scales[2], scales[3], scales[3], None), strict=True):
        weight, shape = own["weight"], own["shape"]
        spectra.append(joint_histogram(weight, (shape, 8), (own["curved"], 4), (own["steep"], 4)))
        spectra.append(joint_histogram(weight, (shape, 8), (radius / 1.3, 4)))
        if wider:
            cosines = [((1 + (own[name] * wider[name].conj()).real) / 2, 3) for name in ("gradient", "axis")]
            spectra.append(joint_histogram(weight, (shape, 5), *cosines))
            spectra.append(joint_histogram(weight, (shape, 5), (wider["shape"], 5)))
    return np.concatenate(spectra)
