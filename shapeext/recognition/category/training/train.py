"""The steps that make a category model from examples."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shapeext.core.blas import serial_blas
from shapeext.core.workers import thread_map
from shapeext.features.dense import DenseFeatures
from shapeext.recognition.category.labels import Label, pack_labels
from shapeext.recognition.category.model import CategoryModel
from shapeext.recognition.category.parameters import CategoryParameters, TrainingSettings
from shapeext.recognition.category.shapes import Shape, pack_shapes, unpack_shapes
from shapeext.recognition.category.training import trust
from shapeext.recognition.category.training.appearances import AppearanceLearner
from shapeext.recognition.category.training.background import background, clutter_image
from shapeext.recognition.category.training.bars import FEWEST_EXAMPLES, bar_over_mosaic, fitted_bar
from shapeext.recognition.category.training.congealing import example_frames
from shapeext.recognition.category.training.framing import framing
from shapeext.recognition.category.training.grouping import by_aspect
from shapeext.recognition.category.training.negatives import denies, hard_negative_cells, is_whole, mistakes
from shapeext.recognition.category.training.templates import learn_shape
from shapeext.recognition.category.training.thresholds import raised_thresholds
from shapeext.recognition.category.training.voters import learn_voters
from shapeext.recognition.category.training.windows import Corpus, Windows
from shapeext.recognition.category.verifier import Verifier
from shapeext.recognition.examples import Specimen
from shapeext.recognition.frames import Frames
from shapeext.recognition.model import catalogue

_THRESHOLD = 0.5
_PARAMETERS, _SETTINGS = CategoryParameters(), TrainingSettings()


def train_category(
    specimens: list[Specimen],
    negatives: list[Specimen],
    workers: int,
    features: DenseFeatures | None = None,
    parameters: CategoryParameters = _PARAMETERS,
    settings: TrainingSettings = _SETTINGS,
) -> CategoryModel:
    """Learn from checked examples; `train` is the public way in."""
    if noisy := [each.name for each in specimens if _is_noise(each)]:
        raise ValueError(f"{', '.join(noisy)} is noise, with no contours to learn from")
    with serial_blas():
        return _Training(specimens, negatives, workers, features, parameters, settings).run()


class _Training:
    """Each step adds to a model's arrays."""

    def __init__(
        self,
        specimens: list[Specimen],
        negatives: list[Specimen],
        workers: int,
        features: DenseFeatures | None,
        parameters: CategoryParameters,
        settings: TrainingSettings,
    ) -> None:
        self.specimens, self.negatives, self.workers = specimens, negatives, workers
        self.features, self.parameters, self.settings = features, parameters, settings
        self.names, self.arrays = catalogue(specimens)
        self.of_label = [np.flatnonzero(self.arrays["example_labels"] == i) for i in range(len(self.names))]
        self.framings = [framing(self._chosen(rows)) for rows in self.of_label]

        # Set the examples upright, and sort each label's into shapes by their proportions.
        each = thread_map(
            lambda rows: example_frames(self._chosen(rows), parameters, settings), self.of_label, workers
        )
        self.frames = Frames.concatenate(each)[np.argsort(np.concatenate(self.of_label))]
        self.members = [rows[part] for rows in self.of_label for part in by_aspect(self.frames.aspects[rows])]
        self.arrays["example_frames"] = np.c_[self.frames.sides, self.frames.angles]

    def run(self) -> CategoryModel:
        # Each shape's voters and templates. The latter tell which way each example faces.
        self.arrays |= learn_voters(
            self.specimens, self.frames, self.members, self.parameters, self.settings, self.workers
        )
        shapes = self._learn_shapes([None] * len(self.members))

        # Each label's appearance, and how far to trust it beside the shape.
        labels = range(len(self.names))
        self.arrays |= pack_labels(
            thread_map(lambda label: self._learn_label(label, shapes), labels, self.workers)
        )

        # Negatives move the templates away from what they would mistake.
        before = mistakes(self._model(), self.negatives, self.workers)
        if self.negatives:
            self._learn_shapes(hard_negative_cells(self._model(), self.negatives, before))

        # The bars that a search can show, and the thresholds above what negatives still score.
        self.arrays["label_bars"] = self._learn_bars()
        model = self._model()
        if not self.negatives:
            return model
        after = mistakes(model, self.negatives, self.workers)
        return model.with_threshold(
            raised_thresholds(model, self.specimens, self.negatives, before, after, self.workers)
        )

    def _chosen(self, rows: np.ndarray) -> list[Specimen]:
        return [self.specimens[row] for row in rows]

    def _model(self) -> CategoryModel:
        return CategoryModel(self.names, _THRESHOLD, self.arrays, self.parameters, self.features)

    def _facing(self) -> Frames:
        return replace(self.frames, mirrored=self.arrays["example_flipped"])

    def _learn_shapes(self, hard_negatives: Sequence[np.ndarray | None]) -> list[Shape]:
        def learn(shape: int) -> Shape:
            rows = self.members[shape]
            return learn_shape(
                self._chosen(rows), self.frames[rows], self.parameters, self.settings, hard_negatives[shape]
            )

        shapes = thread_map(learn, range(len(self.members)), self.workers)
        self.arrays |= pack_shapes(self.members, shapes, background().cell_mean)
        return shapes

    def _learn_label(self, number: int, shapes: list[Shape]) -> Label:
        rows, corpus = self.of_label[number], self._corpus(number)
        isolated, size_trust = self.framings[number]
        learner = AppearanceLearner(corpus, self.parameters, self.settings)
        label, held_out = learner.learn(trust.priors(corpus.examples.frames, size_trust), self.features)
        own = np.unique(self.arrays["example_shapes"][rows]).tolist()
        held_out["shape"] = np.concatenate([shapes[shape].held_out for shape in own])
        verifiers = unpack_shapes(self.arrays, self._facing(), self.parameters)
        verifier = Verifier(label, {shape: verifiers[shape] for shape in own}, self.parameters)
        return trust.calibrated(verifier, corpus, held_out, isolated, self.settings)

    def _learn_bars(self) -> np.ndarray:
        model, bars = self._model(), self.arrays["label_bars"].copy()
        counts = np.array([len(rows) for rows in self.of_label])
        is_isolated = np.array([each.isolated for each in self.framings])
        if by_mosaic := np.flatnonzero(is_isolated & (counts > 1)).tolist():
            found = model.find(clutter_image(), min_score=0, workers=self.workers)
            bars[by_mosaic] = [bar_over_mosaic(model, label, found, self.settings) for label in by_mosaic]
        fitted = np.flatnonzero(~is_isolated & (counts >= FEWEST_EXAMPLES)).tolist()
        bars[fitted] = thread_map(
            lambda label: fitted_bar(model, label, self._corpus(label)), fitted, self.workers
        )
        return bars

    def _corpus(self, number: int) -> Corpus:
        """Return what one label is learned from."""
        negatives = [each for each in self.negatives if denies(each, self.names[number], self.names)]
        boxed = [each for each in negatives if not is_whole(each)]
        places = {
            image: i
            for i, image in enumerate(dict.fromkeys(each.image for each in self.specimens + negatives))
        }
        frames = Frames.concatenate(
            [self._facing(), Frames.of_boxes(np.reshape([each.box for each in boxed], (-1, 4)))]
        )
        windows = Windows(np.array([places[each.image] for each in self.specimens + boxed]), frames)
        own = np.isin(np.arange(len(windows)), self.of_label[number])
        empty = [places[each.image] for each in negatives if is_whole(each)]
        return Corpus([*places, clutter_image()], windows[own], windows[~own], empty)


def _is_noise(specimen: Specimen) -> bool:
    """Say whether neighbouring pixels in and round a box are unrelated; a small box cannot tell."""
    left, top, right, bottom = np.rint(specimen.box + np.array([-2, -2, 2, 2])).clip(0).astype(int)
    pixels = np.atleast_3d(specimen.image.pixels[top:bottom, left:right]).astype(np.float32)
    steps = np.array([np.diff(pixels, axis=axis).var() for axis in (0, 1)])
    unrelated = 2 * pixels.var(axis=(0, 1)).mean()
    return pixels[..., 0].size > 900 and bool(np.allclose(steps, unrelated, rtol=0.08, atol=0))
