"""Generated scenes of every kind that the rigid method serves, with the pose of each object."""

import numpy as np

from scripts.rigid_scenes.canvas import Scene
from scripts.rigid_scenes.documents import diagram, ruled_page, screen
from scripts.rigid_scenes.photographs import outlines, parts, prints

KINDS = {
    "parts": parts,
    "prints": prints,
    "diagrams": diagram,
    "pages": ruled_page,
    "screens": screen,
    "outlines": outlines,
}


def generate(kind: str, seed: int) -> Scene:
    return KINDS[kind](np.random.default_rng([list(KINDS).index(kind), seed]))
