"""Fitting linear functions of dense features: ridge regression to a window's overlap with an object."""

from typing import NamedTuple

import numpy as np

from shapeext.recognition.category.training.ridge import Ridge

_FOLDS = 5
_LEAST_OVERLAP = 0.3  # up to which a box counts as background
_FITTED_OVERLAP = 0.35  # from which a box is taught the way back


class Lesson(NamedTuple):
    """What the rows of some samples are: first jittered examples, then background, then other negatives."""

    owners: np.ndarray  # per jittered row: its example
    overlaps: np.ndarray  # and its overlap with that
    moves: np.ndarray  # and the way back
    background: int  # the number of rows that stand for an image at large
    importances: np.ndarray  # per row


class Scorers(NamedTuple):
    """Rows of weights that end in their bias: one from all the examples, then one without each fold."""

    weights: np.ndarray

    def evidence(self, maps: np.ndarray) -> np.ndarray:
        """Return the evidence of new samples, in deviations of the background."""
        return _flat(maps) @ self.weights[0, :-1] + self.weights[0, -1]

    def held_out(self, maps: np.ndarray, owners: np.ndarray) -> np.ndarray:
        """Return the evidence of examples under weights that have not seen them, if there are such."""
        own = self.weights[(1 + owners % _FOLDS) * (len(self.weights) > 1)]
        return (_flat(maps) * own[:, :-1]).sum(axis=1) + own[:, -1]


def fit_scorers(maps: np.ndarray, lesson: Lesson, penalty: float, validate: bool = True) -> Scorers:
    """Learn to tell objects from the rest. With `validate`, several examples are also left out in turn."""
    count, shares = len(lesson.owners), (lesson.importances / lesson.importances.sum()).astype(np.float32)
    samples, target = _flat(maps), np.zeros(len(maps))
    target[:count] = ((lesson.overlaps - _LEAST_OVERLAP) / (1 - _LEAST_OVERLAP)).clip(0)
    folds = [np.flatnonzero(lesson.owners % _FOLDS == fold) for fold in np.unique(lesson.owners % _FOLDS)]
    ridge = Ridge(samples - shares @ samples, lesson.importances, penalty)
    weights = ridge.fit_without(target - shares @ target, folds if validate and len(folds) > 1 else [])
    responses = samples[count : count + lesson.background] @ weights.T
    return Scorers(
        np.c_[weights, -responses.mean(axis=0)] / (responses.std(axis=0)[:, None] + np.float32(1e-9))
    )


def fit_moves(maps: np.ndarray, lesson: Lesson, penalty: float) -> np.ndarray:
    """Return rows of weights, ending in their bias, for the moves that take a box back to its object."""
    near = np.flatnonzero(lesson.overlaps > _FITTED_OVERLAP)
    samples, moves = _flat(maps[near]), lesson.moves[near]
    centre, mean = samples.mean(axis=0), moves.mean(axis=0)
    weights = Ridge(samples - centre, np.ones(len(near)), penalty).fit(moves - mean)
    return np.c_[weights, mean - weights @ centre].astype(np.float32)


def _flat(maps: np.ndarray) -> np.ndarray:
    return maps.reshape(len(maps), -1)
