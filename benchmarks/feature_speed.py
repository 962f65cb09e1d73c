"""Speed of matching, and of the headline calls under each instruction set."""

import cv2
import numpy as np
from sklearn.metrics.pairwise import additive_chi2_kernel

import shapeext as sx
from benchmarks.image_calls import CALLS, contenders
from benchmarks.images import SIZES, photographs
from benchmarks.timing import milliseconds
from shapeext import _kernels


def tables(data):
    descriptors = sx.extract_features(photographs(data, *SIZES["1.2 MP"])).descriptors
    a, b = np.array(descriptors[:4000]).reshape(2, 2000, 128)
    ours = [lambda workers=workers: sx.match_features(a, b, ratio=0.8, workers=workers) for workers in (1, 2)]
    peers = {
        "scikit-learn chi-square": lambda: additive_chi2_kernel(a, b),
        "OpenCV L2": lambda: cv2.BFMatcher().knnMatch(a, b, 2),
    }
    one, two, *others = milliseconds(*ours, *peers.values(), seconds=4)
    rows = [[one, two, name, other, other / one] for name, other in zip(peers, others, strict=True)]
    yield "Matching 2000 x 2000 features", ["ms", "On 2 workers", "Peer", "Its ms", "Times as fast"], rows

    image, rows = photographs(data, *SIZES["640x480"]), []
    pairs = [contenders(CALLS[name], image) for name in ("`extract_features`", "`shape_spectrum`")]
    for name in _kernels.instruction_sets()[::-1]:
        _kernels.use_instruction_set(name)
        times = [milliseconds(*pair) for pair in [*pairs, (ours[0], peers["OpenCV L2"])]]
        rows.append([name, *(peer / own for own, peer in times)])
    yield "Times as fast by instruction set, at 640x480", ["Set", "Features", "Spectrum", "Matching"], rows
