import numpy as np
from scipy.spatial.distance import cdist

from shapeext.retrieval.index import inverted_file
from shapeext.retrieval.index.inverted_file import InvertedFile


def unit(rows):
    return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)


def test_a_small_collection_is_searched_exactly(instruction_set):
    random = np.random.default_rng(0)
    vectors, queries = unit(random.normal(size=(700, 12))), unit(random.normal(size=(200, 12)))
    rows, labels, skipped = np.arange(1, 700, 2), random.integers(3, size=700), random.integers(3, size=200)
    found, distances = InvertedFile(vectors, rows, 2).nearest(queries, 4, 0.8, labels, skipped)
    exact = np.where(labels[rows] == skipped[:, None], np.inf, cdist(queries, vectors[rows]))
    np.testing.assert_allclose(distances, np.sort(exact)[:, :4].clip(max=0.8), atol=1e-4)
    assert 0.1 < (found < 0).mean() < 0.9
    np.testing.assert_allclose(
        np.linalg.norm(vectors[found] - queries[:, None], axis=2)[found >= 0],
        distances[found >= 0],
        atol=1e-4,
    )


def test_a_large_one_finds_near_pairs_in_a_part_of_its_cells(monkeypatch):
    monkeypatch.setattr(inverted_file, "_MOST_EXACT", 0)
    monkeypatch.setattr(inverted_file, "_PROBES", (16, 16, 16))
    random = np.random.default_rng(1)
    vectors, rows = unit(random.normal(size=(6000, 128))), np.arange(6000)
    queries = unit(vectors[:500] + random.normal(0, 0.03, (500, 128)))
    one, three = (
        InvertedFile(vectors, rows, workers).nearest(queries, 2, 2, rows, -1 - rows[:500])[0]
        for workers in (1, 3)
    )
    assert np.array_equal(one, three)
    assert (one[:, 0] == rows[:500]).mean() > 0.99
    # Unrelated neighbours mostly lie in cells that were not scanned.
    assert (one[:, 1] == cdist(queries, vectors).argsort()[:, 1]).mean() < 0.8
