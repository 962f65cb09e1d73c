"""Learning a rigid model."""

import numpy as np

from shapeext.core.workers import thread_map
from shapeext.recognition.examples import Specimen
from shapeext.recognition.model import catalogue
from shapeext.recognition.parameters import Parameters
from shapeext.recognition.rigid.contour import Crop, learn_contour
from shapeext.recognition.rigid.model import RigidModel
from shapeext.recognition.rigid.patches import pack_patches
from shapeext.recognition.rigid.scoring import CREDIBLE
from shapeext.recognition.rigid.shading import learn_shading


def train_rigid(specimens: list[Specimen], negatives: list[Specimen], workers: int) -> RigidModel:
    """Learn the contours of checked examples; `train` is the public way in."""
    crops = [Crop.of(specimen) for specimen in specimens + negatives]
    learned = thread_map(learn_contour, crops, workers)
    for specimen, contour in zip(specimens, learned, strict=False):
        if contour is None:
            raise ValueError(f"{specimen.name} has no contour: leave a margin round the part")
    contours = [contour for contour in learned if contour]
    shadings = [learn_shading(crop, contour) for crop, contour in zip(crops, learned, strict=True) if contour]
    labels, arrays = catalogue(specimens)
    arrays |= {
        "contour_points": np.array([contour.points for contour in contours]),
        "contour_frames": np.array([contour.frame for contour in contours]),
        "shading_lattices": np.array([shading.lattice for shading in shadings]),
        "shading_slopes": np.array([shading.slopes for shading in shadings]),
    }
    arrays |= pack_patches([each for each, kept in zip(specimens + negatives, learned, strict=True) if kept])
    return RigidModel(labels, CREDIBLE, arrays, Parameters())
