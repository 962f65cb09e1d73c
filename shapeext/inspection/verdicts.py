"""Whether each part passed."""

import numpy as np

from shapeext.core.geometry import transform_points
from shapeext.core.image import PreparedImage
from shapeext.inspection import standards
from shapeext.inspection.differences import Differences
from shapeext.inspection.measuring import Measurements
from shapeext.inspection.rectifying import check_hits, compose
from shapeext.io.images import ImageLike
from shapeext.io.preparing import prepare_image
from shapeext.recognition.detections import Detections
from shapeext.recognition.model import Model


def verdicts(
    model: Model,
    image: ImageLike | PreparedImage,
    found: Detections,
    faults: Differences,
    measured: Measurements | None = None,
) -> np.ndarray:
    """Return "pass" or "fail" for each detection, or "cut" for one without faults that runs off the image.

    Examples
    --------
    >>> import shapeext as sx
    >>> from skimage import data
    >>> model, half = sx.train([sx.Example(data.horse())], "rigid"), data.horse()[:, :330]
    >>> found = model.find(half)
    >>> sx.verdicts(model, half, found, model.differences(half, found)).tolist()
    ['cut']
    """
    rigid, prepared = check_hits(model, found), prepare_image(image)
    result = np.full(len(found), "pass")
    if measured is not None:
        result[measured.hits[~measured.passed]] = "fail"
    for hit, example in enumerate(found.examples.tolist()):
        reference = standards.reference(rigid, example)
        points = transform_points(compose(found.transforms[hit], reference.transform), reference.points)
        if (points < -1).any() or (points > (prepared.width, prepared.height)).any():
            result[hit] = "cut"
    result[faults.hits] = "fail"
    return result
