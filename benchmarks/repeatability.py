"""How often region detectors fire at the same places: across a category, and across views."""

import itertools

import cv2
import numpy as np
from scipy import ndimage
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

import shapeext as sx

CATEGORIES = ("car", "cow", "cup", "horse")


def shape_regions(image, **options):
    regions = sx.detect_regions(image, **options)
    return np.c_[regions.centers, regions.radii]


def sift_regions(image):
    points = sorted(cv2.SIFT_create().detect(image), key=lambda point: -point.response)
    # A keypoint's size is 2 sigma, and a blob's radius is sqrt(2) sigma. Repeats differ only in angle.
    return np.array(list(dict.fromkeys((*point.pt, point.size / 2**0.5) for point in points)))


def laplacian_regions(image):
    radii = 4 * 1.1 ** np.arange(35)
    stack = [abs(ndimage.gaussian_laplace(image / 255, r / 2**0.5)) * r**2 for r in radii]
    return _strongest_maxima(np.array(stack), radii)


def kadir_brady_regions(image, bins=16):
    """Grey-level entropy in a disc, at its peaks over scale, times the change of the histogram there."""
    radii = 4 * 1.1 ** np.arange(35)
    planes = [(image // (256 // bins) == level).astype(np.float32) for level in range(bins)]
    entropies, changes, previous = [], [], None
    for radius in radii:
        offsets = np.arange(-int(radius) - 1, int(radius) + 2)
        disc = np.clip(radius + 0.5 - np.hypot(*np.ix_(offsets, offsets)), 0, 1)
        shares = np.array([cv2.filter2D(plane, -1, disc / disc.sum()) for plane in planes]).clip(1e-9)
        entropies.append(-(shares * np.log(shares)).sum(axis=0))
        changes.append(abs(shares - (shares if previous is None else previous)).sum(axis=0))
        previous = shares
    entropy = np.array(entropies)
    peaks = entropy == ndimage.maximum_filter1d(entropy, 3, axis=0)
    return _strongest_maxima(peaks * entropy * ndimage.uniform_filter1d(np.array(changes), 3, axis=0), radii)


def _strongest_maxima(stack, radii):
    is_peak = (stack == ndimage.maximum_filter(stack, (3, 9, 9))) & (stack > 1e-6)
    is_peak[[0, -1]] = False
    level, y, x = np.nonzero(is_peak)
    return np.c_[x, y, radii[level]][np.argsort(-stack[is_peak], kind="stable")]


def agreeing(a, b):
    """Return which of the (x, y, radius) rows of `a` and `b` agree."""
    ratio = a[:, None, 2] / b[None, :, 2]
    near = cdist(a[:, :2], b[:, :2]) < (a[:, None, 2] + b[None, :, 2]) / 4
    return near & (ratio < 1.4) & (ratio > 1 / 1.4)


def one_to_one(agree):
    return agree[linear_sum_assignment(agree, maximize=True)].sum()


def category_repeatability(data, category, detect):
    strongest = []
    for annotation in sx.read_annotations(data / "eth80" / f"{category}.json"):
        corner, size = annotation.boxes[0, :2], annotation.boxes[0, 2:] - annotation.boxes[0, :2]
        circles = detect(sx.read_image(annotation.path))
        circles = np.c_[(circles[:, :2] + 0.5 - corner) / size, circles[:, 2] / np.sqrt(size.prod())]
        inside = ((circles[:, :2] >= 0) & (circles[:, :2] <= 1)).all(axis=1)
        strongest.append(circles[inside & (circles[:, 2] >= 0.05) & (circles[:, 2] <= 0.6)][:20])
    return np.mean([one_to_one(agreeing(a, b)) / 20 for a, b in itertools.combinations(strongest, 2)])


def project(circles, homography):
    """Map (x, y, radius) rows; a radius follows the local change of area."""
    mapped = np.c_[circles[:, :2], np.ones(len(circles))] @ homography.T
    zoom = np.sqrt(abs(np.linalg.det(homography) / mapped[:, 2] ** 3))
    return np.c_[mapped[:, :2] / mapped[:, 2:], circles[:, 2] * zoom]


def view_pairs(data):
    for scene in ("boat", "graf"):
        folder = data / "oxford" / scene
        for view in (2, 3, 4):
            images = sx.read_image(folder / "img1.png"), sx.read_image(folder / f"img{view}.png")
            yield f"{scene} 1-{view}", *images, np.loadtxt(folder / f"H1to{view}.txt")


def view_repeatability(first, second, homography, detect, count=1000):
    """The share of the `count` strongest regions in the common area that agree."""

    def visible(circles, transform, image):
        x, y, _ = project(circles, transform).T
        return circles[(x >= 0) & (y >= 0) & (x < image.shape[1]) & (y < image.shape[0])][:count]

    a = project(visible(detect(first), homography, second), homography)
    b = visible(detect(second), np.linalg.inv(homography), first)
    return one_to_one(agreeing(a, b)) / min(len(a), len(b))


def shape_matches(first, second, **options):
    a, b = (sx.extract_features(image, oriented=True, **options) for image in (first, second))
    pairs = sx.match_features(a, b, ratio=0.8**2).pairs  # chi-square is a squared distance
    return a.regions.centers[pairs[:, 0]], b.regions.centers[pairs[:, 1]]


def sift_matches(first, second):
    (a, a_rows), (b, b_rows) = (cv2.SIFT_create().detectAndCompute(image, None) for image in (first, second))
    kept = [m for m, n in cv2.BFMatcher().knnMatch(a_rows, b_rows, 2) if m.distance < 0.8 * n.distance]
    return np.array([a[m.queryIdx].pt for m in kept]), np.array([b[m.trainIdx].pt for m in kept])


def correct_matches(points, partners, homography):
    errors = project(np.c_[points, np.ones(len(points))], homography)[:, :2] - partners
    return f"{(np.hypot(*errors.T) < 5).sum()} of {len(points)}"


def tables(data):
    detectors = {
        "shapeext": shape_regions,
        "Laplacian": laplacian_regions,
        "Kadir-Brady": kadir_brady_regions,
        "SIFT": sift_regions,
    }
    rows = []
    for name, detect in detectors.items():
        scores = [category_repeatability(data, category, detect) for category in CATEGORIES]
        rows.append([name, *scores, np.mean(scores)])
    yield "Category repeatability on ETH-80", ["Detector", *CATEGORIES, "mean"], rows

    rows = [
        [name]
        + [view_repeatability(first, second, homography, detect) for detect in (shape_regions, sift_regions)]
        + [correct_matches(*match(first, second), homography) for match in (shape_matches, sift_matches)]
        for name, first, second, homography in view_pairs(data)
    ]
    header = ["Pair", "Repeatability", "SIFT", "Correct matches", "SIFT"]
    yield "Repeatability and matching across views", header, rows
