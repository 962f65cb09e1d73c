"""Weighted ridge regression in its dual form, with cross-validation in closed form."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve


class Ridge:
    """Minimises the weighted mean of squared errors, plus `penalty` times the squared length of the weights.

    `samples` are (N, D) float32, and should be centred, as nothing here fits a bias.
    """

    def __init__(self, samples: np.ndarray, importances: np.ndarray, penalty: float) -> None:
        self._samples, gram = samples, samples @ samples.T
        gram.flat[:: len(gram) + 1] += penalty * importances.sum() / importances
        self._factor = cho_factor(gram.T, overwrite_a=True, check_finite=False)

    def fit(self, targets: np.ndarray) -> np.ndarray:
        """Return (K, D) weights for (N, K) targets."""
        return self._solve(targets).T @ self._samples

    def fit_without(self, target: np.ndarray, folds: list[np.ndarray]) -> np.ndarray:
        """Return the weights for one target, then those that leave out the samples of each fold in turn."""
        held = np.concatenate([np.empty(0, int), *folds])
        units = np.zeros((len(target), len(held)), np.float32)
        units[held, np.arange(len(held))] = 1
        duals, inverse = self._solve(target), self._solve(units)
        answers = [duals]
        for rows, columns in zip(
            folds, np.split(inverse, np.cumsum(list(map(len, folds)), dtype=int), axis=1), strict=False
        ):
            answers.append(duals - columns @ np.linalg.solve(columns[rows], duals[rows]))
        return np.array(answers) @ self._samples

    def _solve(self, targets: np.ndarray) -> np.ndarray:
        return cho_solve(self._factor, targets.astype(np.float32), check_finite=False)
