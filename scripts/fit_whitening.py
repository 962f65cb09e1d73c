"""Rebuild shapeext/retrieval/describing/whitening.npz. Raise `signatures.VERSION` whenever the file changes.

Scenes are collages of scikit-image's bundled pictures. Each is seen three times, with changes of view and
light. The projection keeps the directions in which scenes differ most, relative to views of one scene:
Fisher's linear discriminant.
"""

from pathlib import Path

import numpy as np
import skimage.data
from PIL import Image, ImageDraw
from scipy import linalg, ndimage

import shapeext as sx
from shapeext.retrieval.describing.signatures import LENGTH, WHITENING_FILE, joint_spectra

SCENES, VIEWS = 3000, 3
SCENE_SIDE, VIEW_SIDE = 256, 160
RIDGE = 0.2  # of the mean variance between views: directions that the collages never vary are not trusted
EVERYDAY = ["astronaut.png", "camera.png", "chelsea.png", "coffee.png", "motorcycle_left.png", "rocket.jpg"]
OTHERS = ["brick.png", "coins.png", "grass.png", "gravel.png", "ihc.png", "moon.png", "page.png", "text.png"]
PICTURES = [sx.read_image(Path(skimage.data.data_dir, name)) for name in 3 * EVERYDAY + OTHERS]

random = np.random.default_rng(0)


def resized(array, side):
    return np.asarray(Image.fromarray(array.astype(np.float32)).resize((side, side)))


def crop():
    picture = PICTURES[random.integers(len(PICTURES))]
    side = int(min(picture.shape) * random.uniform(0.25, 1))
    top, left = (random.integers(size - side + 1) for size in picture.shape)
    return resized(picture[top : top + side, left : left + side] / 255, SCENE_SIDE)


def silhouette(centre, radius):
    """Return the coverage of a random polygon or blob."""
    corners = random.choice([3, 4, 4, 6, 40, 40])
    angles = (np.arange(corners) + 0.5) * 2 * np.pi / corners
    bumps = sum(random.uniform(0, 0.3) / k * np.cos(k * angles + random.uniform(0, 7)) for k in (2, 3, 4, 5))
    outline = radius * (1 + bumps) * (np.cos(angles) + 1j * np.sin(angles) * random.uniform(0.4, 1))
    outline = outline * np.exp(1j * random.uniform(0, 7)) + complex(*centre)
    canvas = Image.new("L", (2 * SCENE_SIDE, 2 * SCENE_SIDE))
    ImageDraw.Draw(canvas).polygon([(2 * point.real, 2 * point.imag) for point in outline], 255)
    return np.asarray(canvas.reduce(2)) / 255


def scene():
    """Return a crop, half the time under fallen leaves, and half the time cut out on a plain ground."""
    pixels = crop()
    if random.random() < 0.5:
        pixels = pixels * random.random() + random.uniform(0, 0.3)
        for _ in range(int(np.exp(random.uniform(1, 3.5)))):
            leaf = silhouette(random.uniform(30, SCENE_SIDE - 30, 2), np.exp(random.uniform(2, 4.4)))
            texture = random.random() ** 2
            pixels = pixels + leaf * (texture * crop() + (1 - texture) * random.random() - pixels)
    if random.random() < 0.5:
        ground = random.choice([0, 1, random.random()])
        pixels = ground + silhouette([SCENE_SIDE / 2] * 2, random.uniform(60, 90)) * (pixels - ground)
    return pixels


def view(pixels):
    """Stretch, shift, bend, blur and relight a scene."""

    def waves(count):
        return resized(random.normal(size=(count, count)), VIEW_SIDE)

    directions = np.linalg.qr(random.normal(size=(2, 2))).Q
    stretch = 0.75 * directions * np.exp(random.normal(0, 0.15, 2)) @ directions.T
    points = np.tensordot(stretch, np.mgrid[-1 : 1 : VIEW_SIDE * 1j, -1 : 1 : VIEW_SIDE * 1j], 1)
    points += random.normal(0, 0.06, (2, 1, 1)) + 0.04 * np.array([waves(4), waves(4)])
    blurred = ndimage.gaussian_filter(pixels, random.uniform(0.4, 0.9))
    seen = ndimage.map_coordinates(blurred, (points + 1) * SCENE_SIDE / 2, order=1, mode="reflect")
    lit = 200 * seen.clip(0) ** np.exp(random.normal(0, 0.15)) * np.exp(0.1 * waves(2))
    return (lit + random.normal(0, random.random(), lit.shape)).clip(0, 255).astype(np.uint8)


def fit(spectra):
    """Return the mean and the projection for spectra of shape (scenes, views, bins)."""
    bins = spectra.shape[2]
    total = np.cov(spectra.reshape(-1, bins).T)
    within = np.cov((spectra - spectra.mean(axis=1, keepdims=True)).reshape(-1, bins).T)
    _, directions = linalg.eigh(total, within + RIDGE * within.diagonal().mean() * np.eye(bins))
    return spectra.mean(axis=(0, 1)), directions.T[::-1][:LENGTH]


def main():
    scenes = (scene() for _ in range(SCENES))
    spectra = [[joint_spectra(view(pixels)) for _ in range(VIEWS)] for pixels in scenes]
    mean, projection = fit(np.array([views for views in spectra if all(one is not None for one in views)]))
    np.savez(WHITENING_FILE, mean=mean, projection=np.ascontiguousarray(projection, np.float16))


if __name__ == "__main__":
    main()
