"""What proposers hand to the verifier, and the tiles in which they search."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, product
from typing import Any, NamedTuple, Protocol

import numpy as np

from shapeext.core.records import Record
from shapeext.recognition.frames import Frames
from shapeext.recognition.hough import Votes
from shapeext.recognition.options import Search


@dataclass(frozen=True, eq=False, repr=False)
class Hypotheses(Record):
    """Boxes that may hold an object of some label."""

    frames: Frames
    labels: np.ndarray
    aligned: np.ndarray  # whether a template has fitted the box already


class Proposal(NamedTuple):
    """Some hypotheses, and the votes that led to them, if any did."""

    hypotheses: Hypotheses
    votes: Votes | None = None


class Proposer(Protocol):
    """A way to find hypotheses."""

    def propose(self, search: Search[Any]) -> list[Proposal]:
        """Return the hypotheses, in any number of parts."""


def tiles(search: Search[Any], side: float) -> Iterator[np.ndarray]:
    """Cover the places where the search allows centres with boxes of at most this side."""
    left, top, right, bottom = search.extent
    xs, ys = (np.linspace(a, b, math.ceil((b - a) / side) + 1) for a, b in ((left, right), (top, bottom)))
    for (top, bottom), (left, right) in product(pairwise(ys), pairwise(xs)):
        window = np.s_[int(top) : math.ceil(bottom), int(left) : math.ceil(right)]
        if search.mask is None or search.mask[window].any():
            yield np.array([left, top, right, bottom])
