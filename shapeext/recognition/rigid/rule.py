"""The one rule that turns a fit's measures into its score: a logistic regression with one hidden layer.

`scripts/fit_rigid_rule.py` fits it to generated scenes. Each model stores the weights that it was made with.
"""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files

import numpy as np

from shapeext.recognition import storage
from shapeext.recognition.rigid.measures import COLUMNS

# Tones have no part in the score, so that a part is found in any colour.
MEASURES = tuple(name for name in COLUMNS if name != "tone_gap")
_USED = np.array([COLUMNS[name] for name in MEASURES])
_CORRELATIONS = np.s_[MEASURES.index("correlation") : MEASURES.index("coarse_correlation") + 1]
# The last row of each holds the offsets.
SCHEMA: storage.Schema = {
    "rule_hidden": ("f8", len(MEASURES) + 1, "units"),
    "rule_output": ("f8", "outputs"),
}


@cache
def fitted_rule() -> dict[str, np.ndarray]:
    """Return the arrays of `SCHEMA` that new models get."""
    with files(__package__).joinpath("rule.npz").open("rb") as file:
        return dict(np.load(file))


def rule_inputs(measures: np.ndarray) -> np.ndarray:
    """Return a row of `MEASURES` for each row of a fit's columns."""
    inputs = measures[:, _USED].astype(float, order="C")
    inputs[:, _CORRELATIONS] = fisher(inputs[:, _CORRELATIONS])
    return inputs


def fisher(correlations: np.ndarray, ceiling: float = 0.99) -> np.ndarray:
    """Spread out the correlations near 1, where they differ most."""
    return np.arctanh(ceiling * correlations.clip(-1, 1))


class Rule:
    """Checked weights."""

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._hidden, self._output = (arrays[name] for name in SCHEMA)
        if len(self._output) != self._hidden.shape[1] + 1:
            raise ValueError("rule_output does not match rule_hidden")

    def log_odds(self, inputs: np.ndarray) -> np.ndarray:
        """Return the logarithm of the odds that each row of inputs is a true fit's."""
        units = np.tanh(np.einsum("ij,jk->ik", inputs, self._hidden[:-1]) + self._hidden[-1])
        return (units * self._output[:-1]).sum(axis=1) + self._output[-1]
