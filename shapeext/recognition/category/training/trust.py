"""How far to trust each cue and the examples' sizes, and how much evidence makes an object."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from shapeext.recognition.category.hypotheses import Hypotheses
from shapeext.recognition.category.labels import CUES, Label
from shapeext.recognition.category.parameters import TrainingSettings
from shapeext.recognition.category.training.bars import FEWEST_EXAMPLES
from shapeext.recognition.category.training.mixture import bar_above_clutter, surrounding_evidence
from shapeext.recognition.category.training.windows import Corpus, Windows, evenly
from shapeext.recognition.category.verifier import Verifier
from shapeext.recognition.frames import Frames
from shapeext.recognition.options import Search

# What is assumed of the deviations of log size and log aspect, with the weight of this many examples.
_USUAL_DEVIATIONS, _ASSUMED_EXAMPLES = np.array([0.25, 0.2]), 2
_ISOLATED_TRUST = 0.2  # appearance is learned against surroundings, which crops and portraits lack
_USUAL_EVIDENCE = 4.0  # of each cue, where no example can be held out
_UNSEEN_SHARE = 0.55  # of an only example's evidence, which others of its kind can expect
_FAMILIARITY = 0.3  # of the way from held-out examples to learned ones, for objects in the examples' images
_PROBES, _RIVAL_PROBES = 12, 24
_WIDTHS_TO_EXAMPLES, _NARROWEST = 2.0, 1.0
_RIVAL_SIZES = 2.0  # deviations


def priors(frames: Frames, size_trust: float) -> np.ndarray:
    """Return the mean and 1 over the deviation, of log size and then of log aspect."""
    logs = np.log([frames.sizes, frames.aspects])
    squares = logs.var(axis=1) * len(frames) + _ASSUMED_EXAMPLES * _USUAL_DEVIATIONS**2
    precisions = np.sqrt((len(frames) - 1 + _ASSUMED_EXAMPLES) / squares) * (size_trust, 1)
    return np.column_stack([logs.mean(axis=1), precisions])


def calibrated(
    verifier: Verifier,
    corpus: Corpus,
    held_out: Mapping[str, np.ndarray],
    isolated: bool,
    settings: TrainingSettings,
) -> Label:
    """Trust each cue as far as it tells examples that it has not seen from clutter and from rivals.

    The bar is set by what such examples get, and by the clutter round them.
    """
    count = len(corpus.examples)
    own = _cues(verifier, corpus, corpus.examples[evenly(count, _PROBES)]).mean(axis=0).clip(1)
    measured = np.array([count > 1 and len(held_out.get(cue, ())) > 0 for cue in CUES])
    medians = np.array(
        [np.median(held_out[cue]) if known else 0 for cue, known in zip(CUES, measured, strict=True)]
    ).clip(0)
    merits = np.where(measured, medians, _USUAL_EVIDENCE)
    if len(corpus.rivals):
        probes = corpus.rivals[evenly(len(corpus.rivals), _RIVAL_PROBES)]
        # A rival of quite another size is no threat, however alike it looks.
        sizes = np.log(probes.frames.sizes) - verifier.label.priors[0, 0]
        probes = probes[abs(sizes) * verifier.label.priors[0, 1] < _RIVAL_SIZES]
        if len(probes):
            merits *= 1 - (np.median(_cues(verifier, corpus, probes), axis=0) / own).clip(0, 1)

    from_surroundings = (count / 5) ** settings.trust_growth * (_ISOLATED_TRUST if isolated else 1)
    # A network also answers to parts of objects, so it must outdo the other cues to outweigh them.
    lead = ("network" in held_out) * (merits[-1] + 1) / (merits[:-1].max() + 1)
    beforehand = [
        1,
        settings.appearance_trust * from_surroundings,
        settings.figure_trust * from_surroundings,
        settings.network_trust * lead,
    ]
    trust = beforehand * (merits + 1) ** 2
    trust /= trust.sum()
    expected = trust @ np.where(measured, medians, _UNSEEN_SHARE * own)
    bar = settings.bar + settings.raised_bar * expected
    label = replace(verifier.label, trust=trust)
    if count < FEWEST_EXAMPLES and not isolated:
        typical = expected + _FAMILIARITY * (trust @ own - expected)
        bar = bar_above_clutter(surrounding_evidence(replace(verifier, label=label), corpus), bar, typical)
    # Every label's own examples get about the same score, so that labels compete on even terms.
    return replace(label, bar=bar, width=max((trust @ own - bar) / _WIDTHS_TO_EXAMPLES, _NARROWEST))


def _cues(verifier: Verifier, corpus: Corpus, windows: Windows) -> np.ndarray:
    """Return what each cue says of the windows as they lie."""
    cues = []
    for image in np.unique(windows.images):
        frames = windows.frames[windows.images == image]
        hypotheses = Hypotheses(frames, np.zeros(len(frames), int), np.ones(len(frames), bool))
        cues.append(verifier.verify(Search.of_whole(corpus.images[image]), hypotheses).cues)
    return np.concatenate(cues)
