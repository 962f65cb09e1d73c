"""Speed of matching, and of the headline calls under each instruction set."""

import ctypes
from functools import partial

import cv2
import numpy as np
from sklearn.metrics.pairwise import additive_chi2_kernel

import shapeext as sx
from benchmarks.image_calls import CALLS, contenders
from benchmarks.images import SIZES, photographs
from benchmarks.timing import alone, milliseconds
from shapeext import _kernels

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # glibc's malloc.h


def matchers(data):
    descriptors = sx.extract_features(photographs(data, *SIZES["1.2 MP"])).descriptors
    a, b = np.array(descriptors[:4000]).reshape(2, 2000, 128)
    peers = {
        "scikit-learn chi-square": lambda: additive_chi2_kernel(a, b),
        "OpenCV L2": lambda: cv2.BFMatcher().knnMatch(a, b, 2),
    }
    return [partial(sx.match_features, a, b, ratio=0.8, workers=workers) for workers in (1, 2)], peers


def times_as_fast(data, instruction_set):
    _kernels.use_instruction_set(instruction_set)
    image = photographs(data, *SIZES["640x480"])
    pairs = [contenders(CALLS[name], image) for name in ("`extract_features`", "`shape_spectrum`")]
    small = contenders(CALLS["`extract_features`"], photographs(data, *SIZES["128x128"]))
    times = [milliseconds(*pair) for pair in [small, *pairs]]
    # The peers spend much of their time on fresh pages of memory, unless malloc keeps what they free.
    ctypes.CDLL(None).mallopt(M_TRIM_THRESHOLD, 1 << 30)
    ctypes.CDLL(None).mallopt(M_MMAP_THRESHOLD, 1 << 25)
    ours, peers = matchers(data)
    times += [milliseconds(*pair) for pair in [*pairs, (ours[0], peers["OpenCV L2"])]]
    return [instruction_set, *(peer / own for own, peer in times)]


def tables(data):
    ours, peers = matchers(data)
    one, two, *others = milliseconds(*ours, *peers.values(), seconds=4)
    rows = [[one, two, name, other, other / one] for name, other in zip(peers, others, strict=True)]
    yield "Matching 2000 x 2000 features", ["ms", "On 2 workers", "Peer", "Its ms", "Times as fast"], rows

    header = [
        "Set",
        "Features at 128x128",
        "At 640x480",
        "Spectrum",
        "Features, memory kept",
        "Spectrum, memory kept",
        "Matching",
    ]
    rows = [alone(times_as_fast, data, name) for name in _kernels.instruction_sets()]
    yield "Times as fast by instruction set", header, rows
