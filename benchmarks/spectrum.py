"""The claims of Nastar's paper: invariance (section 3.2), noise (3.3) and COIL-20 (5.4)."""

import numpy as np
from scipy import ndimage

import shapeext as sx
from benchmarks.ranking import labelled, leave_one_out
from shapeext.retrieval.describing.distances import METRICS


def turned_spectrum(image, degrees):
    """The corners that turning adds, and the step to them, are masked."""
    inside = ndimage.binary_erosion(ndimage.rotate(np.ones(image.shape), degrees, order=0), iterations=8)
    return sx.shape_spectrum(ndimage.rotate(image, degrees, mode="nearest"), mask=inside)


def changes():
    noise = np.random.default_rng(0).normal
    return {
        "quarter turn": lambda image: sx.shape_spectrum(np.rot90(image)),
        "30 degree turn": lambda image: turned_spectrum(image, 30),
        "quarter turn, 2x size": lambda image: sx.shape_spectrum(ndimage.zoom(np.rot90(image), 2)),
        "2x size, 2x sigma": lambda image: sx.shape_spectrum(ndimage.zoom(image, 2), sigma=4),
        "noise of 3 grey levels": lambda image: sx.shape_spectrum(image + noise(0, 3, image.shape)),
    }


def tables(data):
    rows = []
    for name, step in (("orl", 10), ("coil20", 36), ("photos", 4)):
        images = [sx.read_image(path).astype(float) for path in labelled(data / name)[0][::step]]
        spectra = np.array([sx.shape_spectrum(image) for image in images])
        others = {change: np.array(list(map(measure, images))) for change, measure in changes().items()}
        for change, changed in {**others, "another image": np.roll(spectra, 3, axis=0)}.items():
            errors = 100 * np.linalg.norm(changed - spectra, axis=1)
            relative = errors / np.linalg.norm(spectra, axis=1)
            rows.append([name, change, errors.mean() / 101**0.5, errors.mean(), relative.mean()])
    header = ["Set", "Change", "R.m.s. per bin, %", "Euclidean, %", "Relative to the spectrum, %"]
    yield "Mean error of the spectrum (the paper: an r.m.s. error under 2%)", header, rows

    paths, labels = labelled(data / "coil20")
    spectra = np.array([sx.shape_spectrum(path) for path in paths])
    rows = [
        [
            metric,
            *leave_one_out(np.array([sx.spectrum_distance(a, spectra, metric) for a in spectra]), labels),
        ]
        for metric in METRICS
    ]
    yield "The spectrum on COIL-20 (the paper: 5 errors of 1440)", ["Distance", "Errors", "mAP"], rows
