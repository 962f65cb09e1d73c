"""Teach a part from its silhouette, and locate turned and resized copies of it on gravel.

python examples/locate_parts.py [picture.png]
"""

import sys

import numpy as np
from skimage import data, transform

import shapeext as sx
from shapeext.plot.canvas import save_figure
from shapeext.plot.detections import plot_detections

# Each copy's x, y, angle in degrees, scale and grey value. The second touches the first.
COPIES = [(150, 150, 25, 1.1, 0.05), (255, 215, -100, 0.9, 0.95), (370, 390, 170, 1.3, 0.1)]


def scene_with(part, reference):
    scene = data.gravel() / 255
    for x, y, degrees, scale, grey in COPIES:
        pose = transform.SimilarityTransform(translation=-reference) + transform.SimilarityTransform(
            scale=scale, rotation=np.radians(degrees), translation=(x, y)
        )
        cover = transform.warp(part, pose.inverse, output_shape=scene.shape)
        scene += cover * (grey - scene)
    return scene


def main(picture="parts.png"):
    part = transform.rescale(1.0 - data.horse(), 0.4, anti_aliasing=True)
    reference = np.array([80.0, 60.0])  # the point to report, such as where a gripper should go
    model = sx.train([sx.Example(part, label="horse", reference=reference)], method="rigid")

    scene = scene_with(part, reference)
    found = model.find(scene)
    for (x, y), angle, scale, visible in zip(
        found.positions, np.degrees(found.angles), found.scales, found.visible, strict=True
    ):
        print(f"({x:6.2f}, {y:6.2f})  {angle:7.2f} degrees  scale {scale:.3f}  {visible:.0%} visible")

    save_figure(plot_detections(scene, found, contours=model.contours(found)), picture)
    return found


if __name__ == "__main__":
    main(*sys.argv[1:])
