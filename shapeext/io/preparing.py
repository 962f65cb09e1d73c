"""Any image to the prepared form that recognition works on."""

import numpy as np

from shapeext.core.image import PreparedImage
from shapeext.io.images import ImageLike, as_grey, as_pixels


def prepare_image(image: ImageLike | PreparedImage, name: str = "image") -> PreparedImage:
    """Read and check an image, unless that was done before. Errors call it `name`."""
    if isinstance(image, PreparedImage):
        return image
    pixels, source = as_pixels(image, name, keep_colour=True)
    if pixels.ndim == 3 and pixels.shape[2] == 3 and pixels.dtype == np.uint8:
        return PreparedImage(np.ascontiguousarray(pixels))
    return PreparedImage(as_grey(pixels, source))
