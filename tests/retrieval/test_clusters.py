import numpy as np
import pytest
from scipy.spatial.distance import cdist

import shapeext as sx


@pytest.mark.parametrize("sizes", [(40, 50, 60), (5, 1, 3)])
def test_distances_are_mahalanobis_under_the_blended_covariance(sizes):
    random = np.random.default_rng(0)
    clusters = [random.normal(size=(size, 12)) @ random.normal(size=(12, 12)) + size for size in sizes]
    queries = random.normal(size=(7, 12))
    model = sx.NearestCluster(0.3, 0.2).fit(np.vstack(clusters)[::-1], np.repeat([*"abc"], sizes)[::-1])

    own = [np.cov(cluster.T, ddof=0) for cluster in clusters]
    shared = np.average(own, axis=0, weights=sizes)
    shared = 0.8 * shared + 0.2 * np.trace(shared) / 12 * np.eye(12)
    expected = [
        cdist(queries, [cluster.mean(axis=0)], "mahalanobis", VI=np.linalg.inv(0.7 * w + 0.3 * shared)) ** 2
        for cluster, w in zip(clusters, own, strict=True)
    ]
    np.testing.assert_allclose(model.distances(queries), np.hstack(expected))


def test_a_long_cluster_claims_what_lies_along_it():
    rows = np.zeros((6, 128))
    rows[:, :2] = [(-9, 1), (0, 1), (9, 1), (14, 4), (14, 4.1), (14.1, 4)]
    index = sx.Index()
    index.add_signatures(range(7), [*rows, np.r_[14, 1, rows[0, 2:]]], ["long"] * 3 + ["round"] * 3 + [None])
    queries = [index.signatures([6])[0], np.zeros(128)]
    assert index.classify(queries, "cluster") == ["long", None]
    assert index.classify(queries, "neighbour") == ["round", None]


def test_single_examples_give_the_nearest_one():
    assert sx.NearestCluster().fit([[0, 0], [4, 0]], [7, 9]).predict([[1, 5], [3, 5]]).tolist() == [7, 9]


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="fit"):
        sx.NearestCluster().predict([[1]])
    with pytest.raises(ValueError, match="labels"):
        sx.NearestCluster().fit([[1], [2]], ["a"])
    with pytest.raises(ValueError, match="signatures"):
        sx.NearestCluster().fit([[np.nan]], ["a"])
    with pytest.raises(ValueError, match="no labels"):
        sx.Index().classify([np.ones(128)])
