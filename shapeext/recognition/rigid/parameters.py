"""The numbers that a rigid model searches and scores by, beside the weights of its rule."""

from dataclasses import dataclass

from shapeext.recognition.parameters import Parameters, parameter

FINEST_VOTE = 27.0  # the greatest voting radius


@dataclass(frozen=True, kw_only=True)
class RigidParameters(Parameters):
    """Lengths are in the pixels of the level that is being searched.

    Attributes
    ----------
    voting_radius
        Of a part on the level where it is voted for, to within a quarter of an octave.
    least_votes
        The share of the full vote that proposes a pose at the greatest voting radius.
    shortlist
        How many poses, of all contours together, one cell of 8 x 8 pixels may propose.
    least_support
        The share of a contour's points that must find edges, for a pose to go on to the next level.
    tolerance
        The distance at which an edge no longer supports a point.
    stretch
        The most by which one axis may grow and the other shrink.
    least_framed
        The share of a contour that must lie within the image.
    worth_refining, worth_keeping
        The log odds from which a fit is aligned by its tones and restarted, and from which it is kept.
    credible
        The log odds from which the rivals for an object are compared, and not just ranked by their scores.
    for_odds, for_support, for_length, against_tones, against_pose
        What counts between rivals, beside their correlation in one window, on Fisher's scale.
    tone_limit
        The greatest `tone_gap` that ``appearance=True`` accepts.
    """

    voting_radius: float = parameter(FINEST_VOTE, 8, FINEST_VOTE)
    least_votes: float = parameter(0.17, 0.05, 0.45)
    shortlist: int = parameter(18, 1, 64)
    least_support: float = parameter(0.27, 0.05, 1)
    tolerance: float = parameter(1.2, 0.5, 4)
    stretch: float = parameter(0.22, 0, 0.3)
    least_framed: float = parameter(0.65, 0, 1)
    worth_refining: float = parameter(-6.0, -50, 5)
    worth_keeping: float = parameter(-9.5, -50, 5)
    credible: float = parameter(-1.5, -50, 5)
    for_odds: float = parameter(0.02, 0, 10)
    for_support: float = parameter(0.5, 0, 10)
    for_length: float = parameter(0.2, 0, 10)
    against_tones: float = parameter(0.8, 0, 10)
    against_pose: float = parameter(0.1, 0, 10)
    tone_limit: float = parameter(0.2, 0, 10)
