"""Detections, seen in the frames of their examples."""

import numpy as np

from shapeext.core.geometry import to_points
from shapeext.core.image import PreparedImage
from shapeext.inspection._sampling import warp
from shapeext.io.images import ImageLike
from shapeext.io.preparing import prepare_image
from shapeext.recognition.detections import Detections
from shapeext.recognition.model import Model
from shapeext.recognition.rigid.model import RigidModel


def rectify(model: Model, image: ImageLike | PreparedImage, found: Detections) -> list[np.ndarray]:
    """Return each detection's pixels as its example's box shows them. Past the image its border repeats.

    Examples
    --------
    >>> import shapeext as sx
    >>> from skimage import data
    >>> model = sx.train([sx.Example(data.camera(), (200, 100, 340, 200))], "rigid")
    >>> turned = np.rot90(data.camera())
    >>> model.rectify(turned, model.find(turned, max_count=1))[0].shape
    (100, 140)
    """
    boxes = check_hits(model, found).arrays["example_boxes"]
    prepared, views = prepare_image(image), []
    for example, transform in zip(found.examples, found.transforms, strict=True):
        left, top, right, bottom = np.rint(boxes[example]).astype(int)
        to_image = compose(transform, translation(left, top))
        view = warp_pixels(prepared.pixels, to_image, (bottom - top, right - left))
        views.append(np.rint(view).astype(np.uint8) if prepared.pixels.dtype == np.uint8 else view)
    return views


def check_rigid(model: Model) -> RigidModel:
    """Return the model, if it is a rigid one."""
    if not isinstance(model, RigidModel):
        kind = model.method if isinstance(model, Model) else type(model).__name__
        raise ValueError(f"inspection needs a rigid model, not a {kind} one")
    return model


def check_hits(model: Model, found: Detections) -> RigidModel:
    """Return the model, if it is a rigid one that could have made the detections."""
    model = check_rigid(model)
    if not isinstance(found, Detections):
        raise TypeError(f"found must be the Detections that find returned, not {type(found).__name__}")
    labels = np.array(model.labels)[model.arrays["example_labels"]]
    if (found.examples >= len(labels)).any() or (labels[found.examples] != found.labels).any():
        raise ValueError("found holds the detections of another model")
    return model


def warp_pixels(
    pixels: np.ndarray, transform: np.ndarray, shape: tuple[int, ...], shifts: np.ndarray | None = None
) -> np.ndarray:
    """`warp` for grey or colour pixels in any layout. Only the window that is needed is copied."""
    if pixels.ndim == 2 and pixels.flags.c_contiguous:
        return warp(pixels, transform, shape, shifts)
    reach = 2 + (0 if shifts is None else max(shifts.max(), -shifts.min()))
    corners = np.array([[0, 0], [shape[1], 0], [0, shape[0]], [shape[1], shape[0]]])
    corners = to_points(corners + reach * np.sign(corners - 0.5)) @ transform[:, :2].T + transform[:, 2]
    last = pixels.shape[1] - 1, pixels.shape[0] - 1
    left, top = np.clip(corners.min(axis=0), 0, last).astype(int)
    right, bottom = np.clip(corners.max(axis=0), 0, last).astype(int) + 2
    window, transform = pixels[top:bottom, left:right], transform - [[0, 0, left], [0, 0, top]]
    if window.ndim == 2:
        return warp(np.ascontiguousarray(window), transform, shape, shifts)
    planes = np.ascontiguousarray(window.transpose(2, 0, 1))
    return np.dstack([warp(plane, transform, shape, shifts) for plane in planes])


def translation(x: float, y: float) -> np.ndarray:
    """Return the 2 x 3 transform that adds (x, y)."""
    return np.array([[1, 0, x], [0, 1, y]], float)


def compose(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    """Return the 2 x 3 transform that applies `inner` and then `outer`."""
    result = outer[:, :2] @ inner
    result[:, 2] += outer[:, 2]
    return result


def invert(transform: np.ndarray) -> np.ndarray:
    """Return the inverse of a 2 x 3 transform."""
    return compose(np.c_[np.linalg.inv(transform[:, :2]), (0, 0)], translation(*-transform[:, 2]))
