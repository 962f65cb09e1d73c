from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import shapeext as sx
from shapeext.retrieval.describing.distances import METRICS

RANDOM = np.random.default_rng(0)
COLLECTIONS = {
    "normal": RANDOM.normal(size=(5003, 128)),
    "off centre": 3 + RANDOM.random((1000, 128)),
    "tight clusters": RANDOM.normal(size=(4, 128)).repeat(300, 0) + RANDOM.normal(0, 0.003, (1200, 128)),
    "all lengths": RANDOM.normal(size=(1000, 128)) * 10 ** RANDOM.uniform(-4, 4, (1000, 1)),
}


def filled(rows, **options):
    index = sx.Index(**options)
    index.add_signatures(range(len(rows)), rows)
    return index


@pytest.mark.parametrize("name", COLLECTIONS)
def test_search_equals_brute_force(instruction_set, name):
    rows = COLLECTIONS[name].astype(np.float32)
    queries = rows[::15][:70] * np.float32(1.001)
    index = filled(rows)
    found = index.search_many(queries, 10, workers=1)
    for hits, distances in zip(found, cdist(queries, rows), strict=True):
        assert hits.keys.tolist() == np.argsort(distances)[:10].tolist()
        np.testing.assert_allclose(hits.distances, np.sort(distances)[:10], rtol=1e-9)
    assert found == index.search_many(queries, 10, workers=7)
    assert found[3] == index.search(queries[3])


@pytest.mark.parametrize("metric", METRICS)
def test_a_spectrum_index_uses_its_distance(metric):
    rows = np.random.default_rng(1).dirichlet(np.ones(101), 4200).astype(np.float32)
    index = filled(rows, spectrum=sx.SpectrumSettings(metric=metric, p=3))
    distances = sx.spectrum_distance(rows[-1], rows, metric, p=3)
    order = np.argsort(distances)
    assert index.search(rows[-1], 5).keys.tolist() == order[:5].tolist()
    assert index.search(rows[-1], None, radius=distances[order[40:42]].mean()).keys.tolist() == [*order[:41]]


def test_radius_and_k_both_limit():
    rows = COLLECTIONS["normal"].astype(np.float32)
    index, distances = filled(rows), cdist(rows[:1], rows)[0]
    radius = np.sort(distances)[200] + 1e-9
    assert index.search(rows[0], None, radius=radius).keys.tolist() == np.argsort(distances)[:201].tolist()
    assert len(index.search(rows[0], 7, radius=radius)) == 7
    assert index.search(rows[9], None, radius=0).keys.tolist() == [9]


def test_nothing_found_is_an_empty_record():
    rows = COLLECTIONS["normal"]
    index = filled(rows[:3])
    for hits in (sx.Index().search(rows[0]), index.search(np.zeros((50, 50))), index.search(rows[0], 0)):
        assert isinstance(hits, sx.Hits)
        assert hits.keys.shape == hits.distances.shape == (0,)
    assert len(index.search(rows[0], 10**12)) == 3
    assert index.search_many([]) == []


def test_a_row_that_rounds_to_zeros_is_blank():
    assert filled(np.full((1, 128), 1e-60)).skipped().keys.tolist() == [0]


def test_equal_entries_come_oldest_first():
    assert filled(np.ones((500, 128))).search(np.ones(128), 4).keys.tolist() == [0, 1, 2, 3]


def test_search_follows_another_writer(tmp_path):
    rows = COLLECTIONS["normal"]
    with filled(rows[:100], path=tmp_path / "index") as reader, sx.Index(tmp_path / "index") as writer:
        before = reader.search(rows[0], 30).keys.tolist()
        assert writer.remove(before[:20]) == 20
        assert reader.search(rows[0]).keys.tolist() == before[20:]
        writer.add_signatures([before[20], "new"], [3 * rows[500], rows[0]])
        assert reader.search(rows[0]).keys.tolist() == ["new", *before[21:]]
        assert reader.search(3 * rows[500], 1).keys.tolist() == [before[20]]


def test_threads_may_share_an_index():
    index, rows = sx.Index(), COLLECTIONS["normal"]

    def add_and_find(row):
        index.add_signatures([row], rows[row : row + 1])
        return index.search(rows[row], 1).keys[0]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(add_and_find, range(200))) == list(range(200))
