"""Category models of earlier formats."""

import math
from typing import Any

import numpy as np

from shapeext.core.geometry import box_sides
from shapeext.recognition.category._channels import CHANNELS

# Format 1 favoured objects that fill much of their image, with no effect at this size in an ordinary one.
_NEUTRAL_SIZE = 125
_EVEN_ODDS = 3.1
_PARAMETERS = {
    "edge_low": 0.1,
    "edge_high": 0.33,
    "least_saliency": 0.05,
    "least_similarity": 2.0,
    "votes_per_region": 4,
    "smallest_object": 40,
    "smallest_voted": 0,
    "hypotheses": 60,
    "finalists": 12,
    "vote_weight": 0.8,
    "strong_response": 5.0,
    "levels_per_octave": 3,
    "least_response": 1.0,
    "windows": 0,
    "windows_per_area": 0,
    "fitting_steps": 0,
    "context": 1,
    "faint": 0.05,
    "align": 1,
    "shift_penalty": 0.15,
    "part_ceiling": 4.0,
    "second_look": 2.0,
    "size_weight": 0,
    "aspect_weight": 0,
    "growth": 0.3,
    "rivalry": 0,
    "box_voting": 0,
    "network_finalists": 0,
}


def from_format_1(arrays: dict[str, np.ndarray]) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """Return the arrays and parameters of a model of format 1, which trusts the shape alone."""
    count, sizes = len(np.unique(arrays["example_labels"])), arrays["template_sizes"]
    sides = box_sides(arrays["example_boxes"])

    def each_label(*values: Any) -> np.ndarray:
        return np.array([np.squeeze(values)] * count)

    added = {
        "example_frames": np.c_[sides, np.zeros(len(sides))],
        "template_sizes": np.dstack([sizes, np.tile([6, 8], (len(sizes), 1))]),
        "label_trust": each_label(1.0, 0, 0, 0),
        "label_bars": each_label(_EVEN_ODDS),
        "label_widths": each_label(2.0),
        "label_priors": each_label((math.log(_NEUTRAL_SIZE), 0), (0, 0)),
        "label_roundness": each_label(0.0),
        "label_strong": each_label(0.0),
        "label_grids": np.zeros((count, 2, 3), int),
        "channel_means": np.zeros((count, CHANNELS)),
        "discriminants": np.zeros((2, 0)),
    }
    return arrays | added, _PARAMETERS
