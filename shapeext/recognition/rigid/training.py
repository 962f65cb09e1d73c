"""Learning a rigid model."""

from itertools import chain

import numpy as np

from shapeext.core.workers import thread_map
from shapeext.recognition.examples import Specimen
from shapeext.recognition.model import catalogue
from shapeext.recognition.rigid.appearance import Appearance, learn_appearance
from shapeext.recognition.rigid.contour import Contour, learn_contour
from shapeext.recognition.rigid.crops import cut_crops
from shapeext.recognition.rigid.model import RigidModel
from shapeext.recognition.rigid.parameters import RigidParameters
from shapeext.recognition.rigid.patches import pack_patches
from shapeext.recognition.rigid.rule import fitted_rule

THRESHOLD = 0.5  # even odds
_COARSEST_VOTE = 13.0


def train_rigid(specimens: list[Specimen], negatives: list[Specimen], workers: int) -> RigidModel:
    """Learn the contours and appearances of checked examples; `train` is the public way in."""
    learned = thread_map(_learn, specimens + negatives, workers)
    for specimen, views in zip(specimens, learned, strict=False):
        if not views:
            raise ValueError(f"{specimen.name} has no contour: nothing in its box has an edge")
    owners = [
        number if number < len(specimens) else -1 for number, views in enumerate(learned) for _ in views
    ]
    contours, appearances = zip(*chain(*learned), strict=True)
    labels, arrays = catalogue(specimens)
    arrays |= {
        "contour_examples": np.array(owners),
        "contour_points": np.array([each.points for each in contours]),
        "contour_frames": np.array([each.frame for each in contours]),
        "appearance_layers": np.array([each.layers for each in appearances]),
        "appearance_frames": np.array([each.frame for each in appearances]),
    }
    arrays |= pack_patches(specimens) | fitted_rule()
    return RigidModel(labels, THRESHOLD, arrays, parameters_for(len(specimens + negatives)))


def parameters_for(contours: int) -> RigidParameters:
    """The votes of one contour cost the fourth power of its radius, so more contours vote more coarsely."""
    return RigidParameters(voting_radius=max(RigidParameters.voting_radius / contours**0.25, _COARSEST_VOTE))


def _learn(specimen: Specimen) -> list[tuple[Contour, Appearance]]:
    traced = [(crop, learn_contour(crop)) for crop in cut_crops(specimen)]
    return [(contour, learn_appearance(crop, contour)) for crop, contour in traced if contour]
