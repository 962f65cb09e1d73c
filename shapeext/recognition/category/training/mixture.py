"""Raising a bar above clutter, by the unlabelled detections round a few examples.

A small object has so many windows that some reach any fixed bar by luck. The detections' evidence is taken
for a mixture of normal objects and an exponential tail of clutter, as in Manmatha, Rath and Feng (Modeling
Score Distributions for Combining the Outputs of Search Engines, 2001).
"""

import math
from dataclasses import replace

import numpy as np

from shapeext.recognition.category.dense_proposer import DenseProposer
from shapeext.recognition.category.training.mining import surrounding_boxes
from shapeext.recognition.category.training.windows import Corpus, evenly
from shapeext.recognition.category.verifier import Verifier
from shapeext.recognition.options import Search, SearchOptions
from shapeext.recognition.suppression import local_maxima

_MOST_SEARCHED = 5
_SPREAD = 0.3  # the deviation of the objects' evidence, as a share of its mean
_ASSUMED_OBJECTS, _STEPS = 2, 50
_LEAST_CHANCE = 0.35  # a detection adds to F1 if its chance of being right is half of that F1


def surrounding_evidence(verifier: Verifier, corpus: Corpus) -> np.ndarray:
    """Return the evidence of what sliding windows find round the examples."""
    proposer, label = DenseProposer([verifier.label], verifier.parameters), verifier.label
    places, found = surrounding_boxes(corpus._replace(empty=())), [np.empty(0)]
    for image, box in (places[row] for row in evenly(len(places), _MOST_SEARCHED)):
        search = replace(Search.of_whole(corpus.images[image]), extent=box)
        for hypotheses, _ in proposer.propose(search):
            if len(hypotheses):
                verdicts = verifier.verify(search, hypotheses)
                evidence, bounds = verifier.evidence(verdicts), verdicts.frames.bounds(label.roundness)
                found.append(evidence[local_maxima(bounds, evidence, covered=SearchOptions.default_overlap)])
    return np.concatenate(found)


def bar_above_clutter(evidence: np.ndarray, least: float, typical: float) -> float:
    """Return the evidence, from `least` up, at which objects begin to show among the clutter.

    `typical` is the objects' mean. Their share of the mixture is found by expectation maximisation.
    """
    mean = max(typical, least + 0.5)
    deviation = _SPREAD * mean
    above = math.erfc((least - mean) / (deviation * math.sqrt(2))) / 2

    def chances(values: np.ndarray, share: float) -> np.ndarray:
        # Clutter falls off by a factor of e with each unit of evidence.
        clutter = (1 - share) * np.exp(least - values)
        normal = np.exp(-(((values - mean) / deviation) ** 2) / 2) / (deviation * math.sqrt(math.tau))
        objects = share * normal / above
        return objects / (objects + clutter + 1e-300)

    share, evidence = 0.5, evidence[evidence > least]
    for _ in range(_STEPS):
        share = (chances(evidence, share).sum() + _ASSUMED_OBJECTS) / (len(evidence) + _ASSUMED_OBJECTS)
    levels = np.linspace(least, mean, 100)
    return float(levels[chances(levels, share) >= _LEAST_CHANCE].min(initial=mean))
