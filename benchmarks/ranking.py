"""Labelled collections, and how well distances rank them."""

import numpy as np

from shapeext.io.files import list_images


def labelled(folder):
    """Return the images' paths and their classes, which are their folders."""
    paths = list_images(folder)
    return paths, np.array([path.parent.name for path in paths])


def leave_one_out(distances, labels):
    """Return the nearest-neighbour errors and the mean average precision of a square matrix."""
    order = np.argsort(distances + np.diag(np.full(len(labels), np.inf)), axis=1, kind="stable")[:, :-1]
    right = labels[order] == labels[:, None]
    precision = right.cumsum(axis=1) / np.arange(1, len(labels))
    return int((~right[:, 0]).sum()), float(((precision * right).sum(axis=1) / right.sum(axis=1)).mean())
