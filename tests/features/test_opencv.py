import cv2
import numpy as np

import shapeext as sx
from tests.drawing import blobs, disc


def test_regions_survive_a_round_trip_through_keypoints():
    regions = sx.detect_regions(blobs((80, 80)))
    again = sx.from_keypoints(sx.to_keypoints(regions))
    for name, column in regions.columns().items():
        np.testing.assert_allclose(getattr(again, name), column, atol=1e-4)
    assert len(sx.from_keypoints([])) == 0


def test_opencv_blobs_agree_with_regions():
    image = (255 - 255 * disc(100, (40, 55), 20)).astype(np.uint8)
    blob, region = (
        sx.from_keypoints(cv2.SimpleBlobDetector_create().detect(image)),
        sx.detect_regions(image)[0],
    )
    np.testing.assert_allclose(np.c_[blob.centers, blob.radii], np.c_[region.centers, region.radii], atol=1)
    assert blob.angles.tolist() == [0]
