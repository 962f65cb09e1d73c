import numpy as np
import pytest
from skimage import data

import shapeext as sx

pytest.importorskip("sklearn")

from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from shapeext.estimators import NearestClusterClassifier, SignatureTransformer


def patches(top):
    textures = {"brick": data.brick(), "grass": data.grass(), "gravel": data.gravel()}
    lefts = range(0, 384, 64)
    images = [image[top : top + 128, left : left + 128] for image in textures.values() for left in lefts]
    return images, np.repeat(list(textures), len(lefts))


@parametrize_with_checks([NearestClusterClassifier()])
def test_the_classifier_meets_scikit_learns_contract(estimator, check):
    check(estimator)


def test_a_tuned_pipeline_names_unseen_textures():
    pipeline = make_pipeline(SignatureTransformer(), NearestClusterClassifier())
    grid = {"nearestclusterclassifier__shrinkage": [0.1, 0.9]}
    search = GridSearchCV(pipeline, grid, cv=3, error_score="raise").fit(*patches(0))
    assert search.best_estimator_[-1].clusters_.shrinkage == search.best_params_[next(iter(grid))]
    assert search.score(*patches(300)) > 0.9


def test_the_transformer_takes_paths_and_stacks_without_fitting(files):
    expected = [sx.signature(path) for path in files]
    pipeline = make_pipeline(SignatureTransformer())
    np.testing.assert_array_equal(pipeline.transform(files), expected)
    np.testing.assert_array_equal(pipeline.transform(np.array(list(map(sx.read_image, files)))), expected)
    assert pipeline.transform([]).shape == (0, len(pipeline.get_feature_names_out()))
