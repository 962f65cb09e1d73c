"""The constants of the category method: those that a model stores, and those that only training uses."""

from dataclasses import dataclass

from shapeext.recognition.parameters import Parameters, parameter


@dataclass(frozen=True, kw_only=True)
class CategoryParameters(Parameters):
    """What `find` uses. Evidence is in standard deviations of what clutter gives."""

    # Region voting
    edge_low: float = parameter(0.1, 0, 10)  # hysteresis thresholds, as shares of the local contrast
    edge_high: float = parameter(0.33, 0.01, 10)
    least_saliency: float = parameter(0.05, 0, 1)
    least_similarity: float = parameter(2.0, 0.01, 100)
    votes_per_region: int = parameter(4, 1, 32)
    smallest_object: float = parameter(40.0, 8, 1000)  # the size from which voting seeks objects by default
    smallest_voted: float = parameter(40.0, 0, 1e6)  # below this size, sliding windows alone propose
    hypotheses: int = parameter(60, 0, 1000)  # modes in an ordinary photograph
    finalists: int = parameter(12, 1, 1000)  # how many of those are verified
    vote_weight: float = parameter(0.8, 0, 100)  # of the log density of votes, in choosing them
    strong_response: float = parameter(5.0, 0, 100)  # of a coarse template: each earns more hypotheses

    # Sliding windows
    levels_per_octave: int = parameter(3, 1, 8)
    least_response: float = parameter(1.0, -10, 100)
    windows: int = parameter(20, 0, 1000)  # for each label, before any evidence
    windows_per_area: float = parameter(0.3, 0, 100)  # and more for each object's worth of the image
    network_finalists: int = parameter(30, 0, 1000)  # for each label, at the least
    fitting_steps: int = parameter(2, 0, 8)

    # HOG templates
    context: int = parameter(1, 0, 4)  # cells round the box
    faint: float = parameter(0.05, 0, 1)  # gradients below this share of the contrast are not amplified
    align: int = parameter(1, 0, 1)
    shift_penalty: float = parameter(0.15, 0, 1000)  # per squared cell
    part_ceiling: float = parameter(4.0, 0, 1000)
    second_look: float = parameter(2.0, -100, 100)  # the evidence from which a box is aligned again

    # Scores
    size_weight: float = parameter(0.4, 0, 10)  # of the examples' sizes as a prior
    aspect_weight: float = parameter(0.2, 0, 10)  # and of their proportions
    growth: float = parameter(0.7, 0, 10)  # per unit of log size: small windows are many, and some are lucky
    rivalry: float = parameter(0.35, 0, 10)  # what a hit loses of the lead of another label's hit round it
    box_voting: int = parameter(1, 0, 1)


@dataclass(frozen=True)
class TrainingSettings:
    """What training uses. The benchmarks switch these off one by one to show what each adds."""

    # Region voting
    descriptor_ridge: float = 0.1  # added to the background covariance, as a share of its mean variance
    features_per_shape: int = 400
    agreement: float = 1.0  # extra weight for features that the other examples confirm

    # HOG templates
    turn_examples: bool = True
    coarse_cells: int = 9  # the root of the number of cells in a box
    fine_cells: int = 16
    template_ridge: float = 0.3
    jitter: float = 0.25  # in cells
    templates_per_shape: int = 10
    negative_weight: float = 0.3  # share of the hard negatives' cells that is taken from the examples'

    # Appearance
    cells: int = 7
    ridge: float = 1.0
    easing: float = 0.4  # penalties fall with this power of the number of examples
    fitting_ridge: float = 0.3
    network_ridge: float = 1.0
    slope_gain: float = 0.35  # how far the signed gradient is trusted beforehand, beside the oriented one
    contrast_gain: float = 0.3
    colour_gain: float = 1.0
    positives: int = 400
    positive_weight: float = 0.3
    parts: int = 150
    surroundings: int = 600
    clutter: int = 300
    hard_negatives: int = 300
    mirror_symmetry: float = 0.6  # the share of its evidence that an object must keep when it is mirrored
    turn_symmetry: float = 0.75

    # Trust
    appearance_trust: float = 0.3
    figure_trust: float = 0.1
    network_trust: float = 0.33
    trust_growth: float = 0.4
    bar: float = 0.65
    raised_bar: float = 0.52
