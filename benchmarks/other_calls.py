"""The calls that take no single image, each on a large input, beside a peer where there is one."""

import contextlib
import io
import tempfile
from pathlib import Path

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from scipy.spatial.distance import cdist
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis

import shapeext as sx
from benchmarks.image_calls import model
from benchmarks.images import SIZES, photographs
from benchmarks.ranking import labelled
from benchmarks.timing import milliseconds
from shapeext.plot.detections import plot_detections
from shapeext.plot.features import plot_regions


def row(name, size, ours, peer_name="", peer=None):
    with contextlib.redirect_stdout(io.StringIO()):  # pycocotools prints its progress
        times = milliseconds(ours, *([peer] if peer else []), seconds=0.5)
    return [name, size, times[0], peer_name, *([times[1], times[1] / times[0]] if peer else ["", ""])]


def annotation_rows(data, folder):
    random, truths = np.random.default_rng(0), sx.read_annotations(data / "horses" / "test.json")

    def boxes(count):
        corners = random.uniform(0, 60, (count, 2))
        return np.c_[corners, corners + random.uniform(10, 40, (count, 2))]

    found = [truth.with_objects(boxes(100), "horse", random.random(100)) for truth in truths]
    truths, size = (
        [truth.with_objects(boxes(100), "horse") for truth in truths],
        f"{100 * len(truths):,} boxes",
    )
    path, guesses = folder / "truth.json", folder / "found.json"
    sx.write_annotations(guesses, found, "coco")
    yield row("`write_annotations`, COCO", size, lambda: sx.write_annotations(path, truths, "coco"))
    yield row("`read_annotations`, COCO", size, lambda: sx.read_annotations(path), "COCO", lambda: COCO(path))
    with contextlib.redirect_stdout(io.StringIO()):
        peer = COCOeval(COCO(path), COCO(guesses), "bbox")
    peer.params.iouThrs, peer.params.areaRng = np.array([0.5]), peer.params.areaRng[:1]
    pairs = list(zip(truths, found, strict=True))
    yield row("`score_detections`", size, lambda: sx.score_detections(pairs), "COCOeval", peer.evaluate)


def model_rows(data, folder):
    for method in ("category", "rigid"):
        yield row(f"`save`, {method}", "one example", lambda m=method: model(m).save(folder / "model"))
        yield row(f"`load_model`, {method}", "one example", lambda: sx.load_model(folder / "model"))
    category, paths = model("category"), labelled(data / "photos")[0][:20]
    one_by_one = {
        "`find_many`": (lambda: list(sx.find_many(category, paths)), category.find),
        "`extract_many`": (lambda: list(sx.extract_many(paths)), sx.extract_features),
    }
    for name, (batch, call) in one_by_one.items():
        yield row(name, "20 files, 2 workers", batch, "our loop", lambda call=call: list(map(call, paths)))
    examples = data / "horses" / "train.json"
    trained = sx.train(sx.read_examples(examples)[:5])
    yield row("`evaluate`", "20 files", lambda: sx.evaluate(trained, examples, workers=1))


def feature_rows(data, folder):
    image = photographs(data, *SIZES["1.2 MP"])
    regions, found = sx.detect_regions(image), model("category").find(image, min_score=0)
    keypoints, size = sx.to_keypoints(regions), f"{len(regions):,} regions"
    yield row("`to_keypoints`", size, lambda: sx.to_keypoints(regions))
    yield row("`from_keypoints`", size, lambda: sx.from_keypoints(keypoints))
    yield row("`plot_regions`, saved", size, lambda: plot_regions(image, regions).savefig(folder / "a.png"))
    yield row(
        "`plot_detections`, saved", "1.2 MP", lambda: plot_detections(image, found).savefig(folder / "a.png")
    )


def retrieval_rows(data, folder):
    paths, labels = labelled(data / "coil20")
    spectra = np.tile([sx.shape_spectrum(path) for path in paths], (70, 1))
    ours, peer = lambda: sx.spectrum_distance(spectra[0], spectra), lambda: cdist(spectra[:1], spectra)
    yield row("`spectrum_distance`", f"{len(spectra):,} spectra", ours, "cdist", peer)
    rows, size = np.array([sx.signature(path) for path in paths]), f"{len(paths):,} images"
    quadratic = QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=0.1, tol=0)
    ours, peer = (lambda c=c: c.fit(rows, labels).predict(rows) for c in (sx.NearestCluster(), quadratic))
    yield row("`NearestCluster`", size, ours, "scikit-learn QDA", peer)
    with sx.Index() as index:
        index.add(paths, label=lambda path: path.parent.name)
        yield row("`Index.classify`", size, lambda: index.classify(rows[:1]))


def tables(data):
    with tempfile.TemporaryDirectory() as folder:
        groups = annotation_rows, model_rows, feature_rows, retrieval_rows
        rows = (each for group in groups for each in group(data, Path(folder)))
        yield "Other calls", ["Call", "Input", "ms", "Peer", "Its ms", "Times as fast"], rows
