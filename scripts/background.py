"""Measure the clutter statistics and the mosaic that ship in shapeext/recognition/category/training.

The sources are photographs bundled with scikit-image, all CC0 or in the public domain, and generated
"dead leaves" images. Run ``python scripts/background.py`` after changing the descriptor or the cells.
"""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from skimage import data

from shapeext.features.regions import search
from shapeext.io.images import as_grey
from shapeext.io.preparing import prepare_image
from shapeext.recognition.category._hog import CELL_SAMPLES, ORIENTATIONS
from shapeext.recognition.category.hog import hog_cells
from shapeext.recognition.category.region_proposer import ANNULUS, REGION_SETTINGS
from shapeext.recognition.category.training import background
from shapeext.recognition.frames import Frames

PHOTOGRAPHS = "astronaut camera chelsea coffee coins brick grass gravel rocket text immunohistochemistry"
CLUTTER = "astronaut camera chelsea coffee rocket brick grass immunohistochemistry text"
FAINT = 0.05
REACH = 20  # cells; the covariance is tapered to zero there, which keeps it positive definite
TILE, MOSAIC = 24, 7


def dead_leaves(seed, side=512):
    """Ellipses and boxes of every size that hide each other, as things in photographs do."""
    random = np.random.default_rng(seed)
    picture = Image.new("L", (2 * side, 2 * side), 128)
    draw = ImageDraw.Draw(picture)
    ellipse = np.exp(1j * np.linspace(0, 2 * np.pi, 48))
    square = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j])
    for _ in range(6000):
        radius, stretch = min(8 / np.sqrt(random.random()), 400), np.exp(random.normal(0, 0.6))
        outline = ellipse if random.random() < 0.5 else square
        upright = outline is square and random.random() < 0.6
        turn = np.exp(1j * (random.normal(0, 0.05) if upright else random.uniform(0, np.pi)))
        points = radius * turn * (outline.real * stretch + 1j * outline.imag / stretch)
        points = points + complex(*random.uniform(0, 2 * side, 2))
        draw.polygon([(point.real, point.imag) for point in points], int(random.integers(256)))
    return np.asarray(picture.reduce(2))


def pictures():
    images = [as_grey(getattr(data, name)()) for name in PHOTOGRAPHS.split()]
    for image in images + [dead_leaves(seed) for seed in range(5)]:
        yield prepare_image(image)
        yield prepare_image(image[:, ::-1])


def cell_maps(image):
    whole = Frames.of_boxes(np.array([[0.0, 0, image.width, image.height]]))
    for step in 2 ** (np.arange(-1, 5) / 2):
        grid = tuple(int(side / (step * CELL_SAMPLES)) for side in image.shape)
        yield hog_cells(image, whole, grid, 0, CELL_SAMPLES, np.zeros(ORIENTATIONS), FAINT)[0]


def clutter():
    """Return nine photographs side by side."""
    tiles = [Image.fromarray(getattr(data, name)()).convert("RGB") for name in CLUTTER.split()]
    tiles = [np.asarray(tile.resize((256, 256), Image.Resampling.LANCZOS)) for tile in tiles]
    return Image.fromarray(np.vstack([np.hstack(tiles[first : first + 3]) for first in (0, 3, 6)]))


def cell_statistics(maps):
    # Fine maps have many more cells, so each map counts by the root of its area.
    weights = np.array([cells[0].size ** -0.5 for cells in maps])
    total = sum(weight * cells[0].size for weight, cells in zip(weights, maps, strict=True))
    mean = sum(weight * cells.sum(axis=(1, 2)) for weight, cells in zip(weights, maps, strict=True)) / total
    side = max(max(cells.shape[1:]) for cells in maps) + REACH
    spectra = np.array([np.fft.rfft2(cells - mean[:, None, None], (side, side)) for cells in maps])
    spectra = (spectra * np.sqrt(weights / total)[:, None, None, None]).transpose(2, 3, 1, 0)
    covariance = np.fft.irfft2(spectra.conj() @ spectra.swapaxes(2, 3), (side, side), axes=(0, 1))
    offsets = np.arange(-REACH, REACH + 1)
    apart = abs(offsets) / (REACH + 1)
    taper = 1 - apart
    return mean, covariance[np.ix_(offsets, offsets)] * np.outer(taper, taper)[..., None, None]


def mosaic(maps):
    random = np.random.default_rng(0)
    large = [cells for cells in maps if min(cells.shape[1:]) >= TILE]
    tiles = []
    for number in random.permutation(len(large))[: MOSAIC**2]:
        y, x = (random.integers(side - TILE + 1) for side in large[number].shape[1:])
        tiles.append(large[number][:, y : y + TILE, x : x + TILE])
    return np.block([tiles[row : row + MOSAIC] for row in range(0, MOSAIC**2, MOSAIC)])


def main():
    descriptors, maps = [], []
    for image in pictures():
        descriptors.append(np.sqrt(search(image.space, ANNULUS, settings=REGION_SETTINGS)[1]))
        maps += cell_maps(image)
    descriptors = np.concatenate(descriptors)
    cell_mean, cell_covariance = cell_statistics(maps)
    clutter().save(Path(background.__file__).with_name("clutter.jpg"), quality=85)
    np.savez_compressed(
        Path(background.__file__).with_suffix(".npz"),
        descriptor_mean=descriptors.mean(axis=0),
        descriptor_covariance=np.cov(descriptors.T).astype(np.float32),
        cell_mean=cell_mean.astype(np.float32),
        cell_covariance=cell_covariance.astype(np.float16),
        cell_sample=(np.round((mosaic(maps) - cell_mean[:, None, None]) * 64) / 64).astype(np.float16),
    )


if __name__ == "__main__":
    main()
