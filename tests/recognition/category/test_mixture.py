import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.stats import expon, norm

from shapeext.recognition.category.training.mixture import bar_above_clutter


@pytest.mark.parametrize("clutter", [5_000, 20_000])
def test_the_bar_is_where_a_known_mixture_has_a_chance_of_35_percent(clutter):
    random, objects = np.random.default_rng(0), norm(8, 2.4)
    evidence = np.r_[objects.rvs(1000, random), 3 + random.exponential(size=clutter)]
    expected = brentq(lambda x: 0.65 * 1000 * objects.pdf(x) - 0.35 * clutter * expon.pdf(x - 3), 3, 8)
    assert bar_above_clutter(evidence, 3, 8) == pytest.approx(expected, abs=0.15)


@pytest.mark.parametrize("count", [0, 5, 1000])
def test_objects_alone_leave_the_bar_where_it_was(count):
    assert bar_above_clutter(np.random.default_rng(0).normal(8, 1, count), 3, 8) == 3
