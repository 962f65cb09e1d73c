"""Learning what sets one label apart from its own surroundings, where other objects may lie unboxed.

A draft is learned from random windows. It shows which symmetries the objects have, and proposes hard
negatives. The discriminants are then learned from all of those.
"""

import math
from dataclasses import replace

import numpy as np

from shapeext.features.dense import DenseFeatures
from shapeext.recognition.category._channels import CHANNELS
from shapeext.recognition.category.appearance import MOST_CELLS, Discriminant
from shapeext.recognition.category.channels import CHROMA, CONTRAST, SLOPE_X, SLOPE_Y, Channels, FigureGround
from shapeext.recognition.category.dense_proposer import DenseProposer
from shapeext.recognition.category.hog import cell_grid
from shapeext.recognition.category.labels import CUES, Appearance, Label
from shapeext.recognition.category.parameters import CategoryParameters, TrainingSettings
from shapeext.recognition.category.shapes import mean_aspect
from shapeext.recognition.category.training import windows as sampling
from shapeext.recognition.category.training.discriminants import Lesson, Scorers, fit_moves, fit_scorers
from shapeext.recognition.category.training.mining import DOUBTFUL, mine
from shapeext.recognition.category.training.symmetry import Symmetry, find_symmetry
from shapeext.recognition.category.training.windows import Corpus, Windows, evenly

_FEW = 5  # examples, for which the settings are meant; more get more windows and weaker penalties
_MOST_POSITIVES, _MOST_HELD_OUT = 2000, 200
_LEAST_STRONG = 1.5
_TOTAL_VARIANCE = 50  # about that of the built-in channels


class AppearanceLearner:
    """Learns one label's discriminants."""

    def __init__(self, corpus: Corpus, parameters: CategoryParameters, settings: TrainingSettings) -> None:
        self._corpus, self._parameters, self._settings = corpus, parameters, settings
        self._random, examples = np.random.default_rng(0), corpus.examples
        self._aspect = mean_aspect(examples.frames)
        self._grid = cell_grid(self._aspect, settings.cells, MOST_CELLS)
        self._tested = evenly(len(examples), _MOST_HELD_OUT)
        self._is_colour = any(corpus.images[image].is_colour for image in np.unique(examples.images))
        self._plenty = max(len(examples) / _FEW, 1)
        self._easing = min(self._plenty**settings.easing, 4)

    def learn(self, priors: np.ndarray, network: DenseFeatures | None) -> tuple[Label, dict[str, np.ndarray]]:
        """Return the label, with no trust in any cue yet, and each cue's evidence for held-out examples."""
        corpus, settings, random = self._corpus, self._settings, self._random
        tested = corpus.examples[self._tested]
        own = sampling.surroundings(corpus, settings.surroundings, random)
        background = Windows.concatenate([own, sampling.clutter(corpus, settings.clutter, random)])
        negatives = Windows.concatenate(
            [background, sampling.sure_negatives(corpus, round(settings.parts * self._easing), random)]
        )
        maps = self._describe(negatives)

        # The draft.
        positives, lesson = self._lesson(
            Symmetry(), settings.positives // 2, len(background), np.ones(len(negatives))
        )
        draft = self._fit(np.concatenate([self._channels(positives), maps[0]]), lesson, self._is_colour)

        def held_out(views: Windows) -> float:
            return float(draft.held_out(self._channels(views), self._tested).mean())

        symmetry = find_symmetry(tested, held_out, settings)
        # An only example cannot be held out, and others of its kind will get about half its evidence.
        typical = max(held_out(tested), 1) / (1 + (len(tested) == 1))
        sliding = Discriminant(Channels(), self._grid, draft.weights[:1])
        mean = maps[0][: len(background)].mean(axis=(0, 2, 3))
        label = Label(
            corpus.examples.frames,
            np.zeros(len(CUES)),
            0,
            1,
            priors,
            symmetry.roundness,
            DOUBTFUL * typical,
            mean,
            (Appearance(sliding, sliding, None),) * 2,
        )

        # Objects among the surroundings would teach against their own kind.
        importances = np.ones(len(negatives))
        importances[: len(own)][draft.evidence(maps[0][: len(own)]) > typical] = 1e-3
        count = round(settings.hard_negatives * (min(self._plenty, 5) + bool(corpus.empty)))
        proposer = DenseProposer([label], self._parameters)
        if count and len(
            hard := mine(corpus, proposer, lambda each: draft.evidence(self._channels(each)), typical, count)
        ):
            negatives, importances = (
                Windows.concatenate([negatives, hard]),
                np.r_[importances, np.ones(len(hard))],
            )
            maps = [np.concatenate(pair) for pair in zip(maps, self._describe(hard), strict=True)]

        # The discriminants.
        count = int(np.clip(settings.positives * self._plenty**0.5, 0, _MOST_POSITIVES))
        positives, lesson = self._lesson(symmetry, count, len(background), importances)
        channels, figures = (
            np.concatenate(pair) for pair in zip(self._describe(positives), maps, strict=True)
        )
        appearances, evidence = self._appearances(channels, figures, lesson)
        if network is not None:
            learned, evidence["network"] = self._network(
                network, Windows.concatenate([positives, negatives]), lesson
            )
            appearances = tuple(each._replace(network=learned) for each in appearances)
        if len(tested) > 1:
            typical = float(np.median(evidence["appearance"]))
        return replace(
            label, strong=max(DOUBTFUL * typical, _LEAST_STRONG), appearances=appearances
        ), evidence

    def _describe(self, windows: Windows) -> list[np.ndarray]:
        return windows.describe(self._corpus.images, self._grid, [Channels(), FigureGround()])

    def _channels(self, windows: Windows) -> np.ndarray:
        return windows.describe(self._corpus.images, self._grid, [Channels()])[0]

    def _lesson(
        self, symmetry: Symmetry, count: int, background: int, importances: np.ndarray
    ) -> tuple[Windows, Lesson]:
        """Return boxes round the examples, and what they teach beside negatives of these importances."""
        examples = self._corpus.examples
        owners = np.resize(self._random.permutation(len(examples)), count)
        moves, overlaps = sampling.jitters(count, self._random)
        windows = symmetry.apply(examples[owners], self._random).moved(moves)
        own = np.full(count, min(self._settings.positive_weight * self._plenty**0.5, 1))
        return windows, Lesson(owners, overlaps, sampling.undoing(moves), background, np.r_[own, importances])

    def _weighted(self, maps: np.ndarray, colour: bool) -> tuple[np.ndarray, np.ndarray]:
        """Return channels scaled by how far each is trusted beforehand, and what turns their weights back."""
        gains = np.ones((CHANNELS, *maps.shape[2:]), np.float32)
        gains[[SLOPE_X, SLOPE_Y]], gains[CONTRAST] = self._settings.slope_gain, self._settings.contrast_gain
        gains[CHROMA:] = self._settings.colour_gain * colour
        scaled = maps * gains
        # Weights are sums of samples, so if log contrast sums to zero in each, exposure changes no evidence.
        scaled[:, CONTRAST] -= scaled[:, CONTRAST].mean(axis=(1, 2), keepdims=True)
        return scaled, np.r_[gains.ravel(), np.float32(1)]

    def _fit(self, maps: np.ndarray, lesson: Lesson, colour: bool, validate: bool = True) -> Scorers:
        scaled, gains = self._weighted(maps, colour)
        return Scorers(
            fit_scorers(scaled, lesson, self._settings.ridge / self._easing, validate).weights * gains
        )

    def _appearances(
        self, channels: np.ndarray, figures: np.ndarray, lesson: Lesson
    ) -> tuple[tuple[Appearance, ...], dict[str, np.ndarray]]:
        """Return the discriminants for grey and colour images, and the evidence of held-out examples."""
        own_channels, own_figures = self._describe(self._corpus.examples[self._tested])
        by_figure = fit_scorers(figures, lesson, self._settings.ridge / self._easing)
        by_channels = self._fit(channels, lesson, self._is_colour)
        figure = Discriminant(FigureGround(), self._grid, by_figure.weights[:1])

        def appearance(weights: np.ndarray, colour: bool) -> Appearance:
            scaled, gains = self._weighted(channels[: len(lesson.owners)], colour)
            moves = fit_moves(scaled, lesson, self._settings.fitting_ridge / self._easing) * gains
            return Appearance(Discriminant(Channels(), self._grid, np.r_[weights, moves]), figure, None)

        usual = grey = appearance(by_channels.weights[:1], self._is_colour)
        if (
            self._is_colour
        ):  # a grey image gets weights of its own, under which objects have the same evidence
            without = self._fit(channels, lesson, False, validate=False)
            gain = by_channels.evidence(own_channels).mean() / max(without.evidence(own_channels).mean(), 1)
            grey = appearance(without.weights * np.float32(np.clip(gain, 1, 2)), False)
        return (grey, usual), {
            "appearance": by_channels.held_out(own_channels, self._tested),
            "figure": by_figure.held_out(own_figures, self._tested),
        }

    def _network(
        self, features: DenseFeatures, windows: Windows, lesson: Lesson
    ) -> tuple[Discriminant, np.ndarray]:
        """Return a discriminant on a network's features, and its evidence for held-out examples."""
        grid, settings = cell_grid(self._aspect, features.cells, MOST_CELLS), self._settings
        (maps,), (own,) = (
            each.describe(self._corpus.images, grid, [features])
            for each in (windows, self._corpus.examples[self._tested])
        )
        if not np.isfinite(maps).all():
            raise ValueError(f"the features {features.name!r} gave NaN or infinity")
        # The penalties then mean the same whatever the scale of the features.
        gain = np.float32(math.sqrt(_TOTAL_VARIANCE / (maps.var(axis=0).sum() + 1e-30)))
        scaled, gains = (
            np.multiply(maps, gain, dtype=np.float32),
            np.r_[np.full(maps[0].size, gain), np.float32(1)],
        )
        scorers = Scorers(fit_scorers(scaled, lesson, settings.network_ridge / self._easing).weights * gains)
        moves = fit_moves(scaled, lesson, settings.fitting_ridge / self._easing) * gains
        return Discriminant(features, grid, np.r_[scorers.weights[:1], moves]), scorers.held_out(
            own, self._tested
        )
