"""Every call that takes an image, from tiny to huge and of every kind, beside its fastest peer."""

import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import cv2
import imagehash
import numpy as np
from PIL import Image
from skimage.feature import shape_index

import shapeext as sx
from benchmarks.categories import train_dlib
from benchmarks.images import SIZES, horse, kinds, photographs, write_jpeg
from benchmarks.timing import alone, bytes_taken, milliseconds

LARGEST_FOR_SIFT = 20e6  # pixels; at 70 MP it would take 16 GB


@cache
def model(method):
    return sx.train([sx.Example(horse())], method)


@cache
def hog_detector():
    return train_dlib([sx.Example(horse(), (8, 8, horse().shape[1] - 8, horse().shape[0] - 8))], False)


def as_bytes(image):
    """What a user of OpenCV or dlib must do first."""
    if isinstance(image, Path):
        return cv2.imread(str(image), cv2.IMREAD_GRAYSCALE)
    if image.ndim == 3:
        return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    return image if image.dtype == np.uint8 else cv2.convertScaleAbs(image, alpha=255)


def phash(image):
    if isinstance(image, Path):
        return imagehash.phash(Image.open(image))
    return imagehash.phash(Image.fromarray(as_bytes(image)))


PEERS = {
    "blur and Canny": lambda image: cv2.Canny(cv2.GaussianBlur(as_bytes(image), (0, 0), 1), 30, 70),
    "SIFT": lambda image: cv2.SIFT_create().detectAndCompute(as_bytes(image), None),
    "shape_index": lambda image: shape_index(as_bytes(image), 2),
    "its histogram": lambda image: np.histogram(shape_index(as_bytes(image), 2), 101, (-1, 1)),
    "pHash": phash,
    # Its window is 80 pixels, so one doubling lets it find objects as small as ours.
    "dlib": lambda image: hog_detector()(as_bytes(image), 1),
}


class Call(NamedTuple):
    ours: Callable
    peer: str = ""
    threaded: bool = True
    on_file: bool = False


def find(method, image, workers):
    return model(method).find(image, workers=workers)


def index(path):
    with sx.Index() as collection:
        collection.add([path], workers=1)


CALLS = {
    "`detect_edges`": Call(sx.detect_edges, "blur and Canny", threaded=False),
    "`extract_features`": Call(sx.extract_features, "SIFT"),
    "`extract_features`, affine": Call(partial(sx.extract_features, oriented=True, affine=True), "SIFT"),
    "`curvature_maps`": Call(sx.curvature_maps, "shape_index"),
    "`shape_spectrum`": Call(sx.shape_spectrum, "its histogram"),
    "`signature`": Call(sx.signature, "pHash", threaded=False),
    "`Index.add`, JPEG": Call(index, "pHash", threaded=False, on_file=True),
    "`find`, category": Call(partial(find, "category"), "dlib"),
    "`find`, jurie-schmid": Call(partial(find, "jurie-schmid"), "dlib"),
    "`find`, rigid": Call(partial(find, "rigid"), "SIFT"),
}
OF_EVERY_KIND = ["`extract_features`", "`shape_spectrum`", "`signature`", "`find`, category", "`find`, rigid"]


def contenders(call, image, with_peer=True):
    """Return our call on one thread, then the peer's if there is one."""
    ours = partial(call.ours, image, **({"workers": 1} if call.threaded else {}))
    return [ours, partial(PEERS[call.peer], image)] if call.peer and with_peer else [ours]


def measure(name, grey, file):
    call = CALLS[name]
    for warm_up in contenders(call, horse().copy() if not call.on_file else file.with_name("horse.jpg")):
        warm_up()
    image = file if call.on_file else grey
    calls = contenders(call, image, grey.size <= LARGEST_FOR_SIFT or "SIFT" not in call.peer)
    memory = [bytes_taken(each) / grey.size for each in calls] if grey.size > 1e6 else [""]
    on_two = [partial(call.ours, image, workers=2)] if call.threaded else []
    times = milliseconds(*calls, *on_two, seconds=1, least_rounds=1 if grey.size > 2e7 else 2)
    beside = [times[1], times[1] / times[0]] if len(calls) > 1 else ["", ""]
    return [times[0], times[-1] if on_two else "", call.peer, *beside, *[*memory, ""][:2]]


def by_size(data, folder):
    write_jpeg(horse(), folder / "horse.jpg")
    images = {title: photographs(data, *size) for title, size in SIZES.items()}
    files = {title: write_jpeg(image, folder / f"{title}.jpg") for title, image in images.items()}
    for name in CALLS:
        for title, image in images.items():
            yield [name, title, *alone(measure, name, image, files[title])]


def by_kind(images):
    for name in OF_EVERY_KIND:
        times = [milliseconds(*contenders(CALLS[name], image), seconds=0.5) for image in images.values()]
        yield [name, *(f"{ours:.3g} ({peer / ours:.1f}x)" for ours, peer in times)]


def tables(data):
    with tempfile.TemporaryDirectory() as folder:
        header = ["Call", "Image", "ms", "On 2 workers", "Peer", "Its ms", "Times as fast", "Bytes a pixel"]
        yield "Calls on photographs", [*header, "Its bytes"], by_size(data, Path(folder))
        images = kinds(data, 2000, 1500)
        images["JPEG file"] = write_jpeg(images["photograph"], Path(folder, "photograph.jpg"))
        yield "Calls on 3 MP of each kind: ms, and times as fast", ["Call", *images], by_kind(images)
