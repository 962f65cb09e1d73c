"""Fitting hypotheses to their objects, and weighing the cues for each."""

import math
from dataclasses import dataclass, replace

import numpy as np

from shapeext.core.records import Record
from shapeext.recognition.category.appearance import Discriminant, describe
from shapeext.recognition.category.hypotheses import Hypotheses
from shapeext.recognition.category.labels import CUES, Appearance, Label
from shapeext.recognition.category.parameters import CategoryParameters
from shapeext.recognition.category.shape_verifier import ShapeVerifier
from shapeext.recognition.frames import Frames
from shapeext.recognition.grouped import by_group
from shapeext.recognition.options import Search, SearchOptions
from shapeext.recognition.suppression import local_maxima

SHAPE, APPEARANCE, FIGURE, NETWORK = range(len(CUES))
_SAME_OBJECT = 0.55  # intersection over union
_FINALISTS_PER_AREA = 0.05  # for each object's worth of the image
_FINALISTS_PER_OBJECT = 1.5


@dataclass(frozen=True, eq=False, repr=False)
class Verdicts(Record):
    """Per hypothesis: its fitted box, the evidence of each cue, and the shape and template most like it."""

    frames: Frames
    cues: np.ndarray
    shapes: np.ndarray
    templates: np.ndarray
    aligned: np.ndarray


@dataclass(frozen=True)
class Verifier:
    """A cascade for one label: cheap cues see every hypothesis, and dear ones see the best."""

    label: Label
    shapes: dict[int, ShapeVerifier]
    parameters: CategoryParameters

    def verify(self, search: Search[SearchOptions], hypotheses: Hypotheses) -> Verdicts:
        """Return the verdicts on one or more hypotheses. A cue that was not asked has no evidence."""
        count, workers = len(hypotheses), search.workers
        verdicts = Verdicts(
            hypotheses.frames,
            np.zeros((count, len(CUES))),
            self._nearest_shapes(hypotheses.frames),
            np.zeros(count, int),
            hypotheses.aligned,
        )
        finalists = count
        if self.label.appearances:
            appearance = self.label.appearances[search.image.is_colour]
            fitted = by_group(
                lambda rows: self._by_appearance(search, appearance, verdicts[rows]),
                verdicts.aligned,
                workers,
            )
            verdicts, finalists = self._ranked(search, fitted)
        best, rest = verdicts[:finalists], verdicts[finalists:]
        if self.label.appearances and (network := appearance.network):
            windows = best
            best = by_group(lambda rows: self._by_network(search, network, windows[rows]), windows.aligned, 1)
        scored = by_group(lambda rows: self._by_shape(search, best[rows]), best.shapes, workers)
        return Verdicts.concatenate([scored, rest])

    def evidence(self, verdicts: Verdicts) -> np.ndarray:
        """Return the cues, weighted by the label's trust in each, plus the prior."""
        return (verdicts.cues * self.label.trust).sum(axis=1) + self.label.prior(
            verdicts.frames, self.parameters
        )

    def _nearest_shapes(self, frames: Frames) -> np.ndarray:
        aspects = [shape.aspect for shape in self.shapes.values()]
        return np.array(list(self.shapes))[abs(np.log(frames.aspects[:, None] / aspects)).argmin(axis=1)]

    def _by_appearance(
        self, search: Search[SearchOptions], appearance: Appearance, verdicts: Verdicts
    ) -> Verdicts:
        channels, figure, _ = appearance
        frames = verdicts.frames
        for _ in range(0 if verdicts.aligned[0] else self.parameters.fitting_steps):
            (maps,) = describe(search.image, frames, channels.grid, [channels.features])
            frames = self.label.allowed(channels.fitted(frames, maps), search.options)
        maps, figures = describe(search.image, frames, channels.grid, [channels.features, figure.features])
        cues = verdicts.cues.copy()
        cues[:, APPEARANCE], cues[:, FIGURE] = channels.evidence(maps), figure.evidence(figures)
        return replace(verdicts, frames=frames, cues=cues, shapes=self._nearest_shapes(frames))

    def _by_network(
        self, search: Search[SearchOptions], network: Discriminant, verdicts: Verdicts
    ) -> Verdicts:
        """Score every box, then fit the promising ones and score those again."""
        frames, cues = verdicts.frames, verdicts.cues.copy()
        (maps,) = describe(search.image, frames, network.grid, [network.features])
        cues[:, NETWORK] = network.evidence(maps)
        again = cues[:, NETWORK] > self.parameters.second_look / 2
        if again.any() and not verdicts.aligned[0]:
            fitted = self.label.allowed(network.fitted(frames[again], maps[again]), search.options)
            cues[again, NETWORK] = network.evidence(
                *describe(search.image, fitted, network.grid, [network.features])
            )
            frames = Frames.concatenate([frames[~again], fitted])[
                np.argsort(np.argsort(again, kind="stable"))
            ]
        return replace(verdicts, frames=frames, cues=cues)

    def _ranked(self, search: Search[SearchOptions], verdicts: Verdicts) -> tuple[Verdicts, int]:
        """Put the modes of the votes first and then the distinct windows by rank; count the finalists."""
        label, voted, windows = self.label, verdicts[verdicts.aligned], verdicts[~verdicts.aligned]
        evidence = self.evidence(windows)
        windows = windows[
            local_maxima(windows.frames.bounds(label.roundness), evidence, overlap=_SAME_OBJECT)
        ]
        count = self.parameters.finalists / 2 + _FINALISTS_PER_AREA * label.room(search.extent)
        count += _FINALISTS_PER_OBJECT * (windows.cues[:, APPEARANCE] > label.strong).sum()
        if label.appearances[0].network:
            count = max(count, self.parameters.network_finalists)
        return Verdicts.concatenate([voted, windows]), len(voted) + math.ceil(count)

    def _by_shape(self, search: Search[SearchOptions], verdicts: Verdicts) -> Verdicts:
        before = verdicts.frames
        after, evidence, templates = (
            self.shapes[verdicts.shapes[0]]
            .fine_scores(search.image, before, self.label.either_way(search.options))
            .columns()
            .values()
        )
        # Box regression and the templates each have their say in the box, as far as they are trusted.
        share = np.where(verdicts.aligned, 1, self.label.trust[SHAPE] * 0.7)[:, None]
        centres = before.centres + share * (after.centres - before.centres)
        frames = replace(after, centres=centres, sides=before.sides + share * (after.sides - before.sides))
        cues = verdicts.cues.copy()
        cues[:, SHAPE] = evidence
        return replace(verdicts, frames=frames, cues=cues, templates=templates)
