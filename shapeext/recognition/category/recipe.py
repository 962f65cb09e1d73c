"""The constants of the category method. The benchmarks switch them off one by one to show what each adds.

Stored models assume those that `find` uses, so changing one of those needs a new model format.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    """Scores here are in standard deviations of what clutter gives."""

    # Voting
    orientations: bool = True  # descriptors tell edge orientations apart
    descriptor_ridge: float = 0.1  # added to the background covariance, as a share of its mean variance
    least_similarity: float = 2.0
    votes_per_region: int = 4
    features_per_shape: int = 400
    agreement: float = 1.0  # extra weight for features that the other examples confirm

    # Verification
    coarse_cells: int = 9  # the root of the number of cells in a box
    coarse_samples: int = 6  # along each side of a coarse cell
    fine_cells: int = 16
    context: int = 1  # cells round the box
    template_ridge: float = 0.3
    jitter: float = 0.25  # in cells
    templates_per_shape: int = 10
    align: bool = True
    shift_penalty: float = 0.15  # per squared cell
    part_ceiling: float = 4.0
    finalists: int = 12
    vote_weight: float = 0.8  # of the log density of votes, in choosing them
    size_prior: float = 0.3  # per unit of log size
    negative_weight: float = 0.3  # share of the hardest negatives' cells that is taken from the examples'
    even_odds: float = 3.1  # the evidence that scores 0.5
    score_width: float = 2.0
    raised_bar: float = 0.5  # share of the examples' lead over that evidence that is asked for too
