import numpy as np
import pytest

import shapeext as sx
from tests.reference.features import chi_square


def histograms(count, seed, bins=128):
    random = np.random.default_rng(seed)
    rows = random.random((count, bins)) ** 4 * (random.random((count, bins)) < 0.5)
    return (rows / np.maximum(rows.sum(axis=1, keepdims=True), 1e-9)).astype(np.float32)


@pytest.mark.parametrize(("bins", "scale"), [(128, 1), (37, 1e-12), (30, 5e8)])
def test_each_row_gets_its_nearest_by_chi_square(bins, scale, instruction_set):
    a, b = histograms(300, 0, bins) * np.float32(scale), histograms(131, 1, bins) * np.float32(scale)
    distances, matches = chi_square(a, b), sx.match_features(a, b)
    assert sorted(matches.pairs.tolist()) == list(map(list, enumerate(distances.argmin(axis=1))))
    np.testing.assert_allclose(matches.distances, np.sort(distances.min(axis=1)), rtol=1e-12)


@pytest.mark.parametrize("workers", [1, 2, 7])
def test_threshold_ratio_and_cross_check(workers, instruction_set):
    a, b = histograms(600, 2, 16), histograms(70, 3, 16)
    distances = chi_square(a, b)
    best, second = np.sort(distances, axis=1)[:, :2].T
    mutual = distances.argmin(axis=0)[distances.argmin(axis=1)] == np.arange(600)
    for options, keep in [
        ({"max_distance": 0.2}, best <= 0.2),
        ({"ratio": 0.7}, best < 0.7 * second),
        ({"cross_check": True}, mutual),
    ]:
        assert 0 < keep.sum() < 600
        assert sorted(sx.match_features(a, b, workers=workers, **options).pairs[:, 0]) == list(
            np.flatnonzero(keep)
        )


def test_equal_rows_are_at_zero_and_empty_sets_match_nothing():
    rows = histograms(5, 4)
    assert sx.match_features(rows, rows).distances.tolist() == [0] * 5
    assert (
        sx.match_features(rows, rows[:0]).pairs.shape
        == sx.match_features(rows[:0], rows).pairs.shape
        == (0, 2)
    )
    assert len(sx.match_features(rows, rows[:1], ratio=0.5)) == 5


@pytest.mark.parametrize(
    "bad", [-np.ones((2, 128)), np.full((2, 128), np.nan), np.ones(128), np.ones((2, 5)), "text"]
)
def test_bad_descriptors_are_named(bad):
    with pytest.raises((ValueError, TypeError), match=r"\bb (must|has)"):
        sx.match_features(histograms(3, 0), bad)
