"""Pickling, threads, fork and spawn."""

import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import shapeext as sx
from benchmarks import plates
from shapeext.core.records import Record
from shapeext.recognition.training import METHODS
from tests.pipelines.scenes import box, scene, trained

LARGE = np.tile(scene(1), (3, 3))  # enough for the calls to start threads


def copied(value):
    return pickle.loads(pickle.dumps(value))


def everything(model):
    spectrum = sx.shape_spectrum(LARGE, workers=2).tolist()
    return model.find(LARGE, workers=2), sx.extract_features(LARGE, workers=2), spectrum


@pytest.fixture(scope="module")
def records(files, tmp_path_factory):
    broken = tmp_path_factory.mktemp("broken") / "empty.png"
    broken.touch()
    image, index = scene(1), sx.Index()
    features = sx.extract_features(image)
    plate = sx.train([sx.Example(plates.photograph(plates.cover()), plates.BOX)], "rigid")
    chip = (*plates.point_on_outline(np.random.default_rng(0)), 10)
    chipped = plates.photograph(plates.cover(chips=[chip]))
    return [
        plate.differences(chipped, plate.find(chipped)),
        sx.measure(plate, chipped, plate.find(chipped), plates.gauges()),
        features,
        features.regions,
        sx.detect_edges(image),
        sx.saliency_maps(image),
        sx.curvature_maps(image),
        sx.match_features(features, features),
        trained("rigid").find(image),
        trained("category").votes(image),
        index.add([*files, broken]),
        index.search(image),
        index.entries(),
        index.skipped(),
    ]


def test_every_record_pickles_and_stays_frozen(records):
    public = {
        kind
        for kind in map(sx.__getattr__, sx.__all__)
        if isinstance(kind, type) and issubclass(kind, Record)
    }
    assert public <= set(map(type, records))
    for record in records:
        assert len(record)
        for before, after in zip(record.columns().values(), copied(record).columns().values(), strict=True):
            if isinstance(before, Record):
                assert after == before
            else:
                np.testing.assert_array_equal(after, before)
                assert not after.flags.writeable


def test_settings_examples_and_batch_results_pickle():
    assert copied(sx.RegionSettings(radius=6)) == sx.RegionSettings(radius=6)
    assert tuple(copied(sx.Example(scene(0), box=box(0))).box) == box(0)
    (result,) = sx.extract_many([scene(0)])
    assert copied(result).value == result.value


@pytest.mark.parametrize("method", METHODS)
def test_a_pickled_model_serves_many_threads_from_its_first_call(method):
    images = [scene(number) for number in range(4)]
    expected = [trained(method).find(image, min_score=0) for image in images]
    assert all(map(len, expected))
    model = copied(trained(method))
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda image: model.find(image, min_score=0), images * 4)) == expected * 4


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("start", multiprocessing.get_all_start_methods())
def test_a_child_of_a_process_that_has_used_threads_gives_the_same(start):
    models = [trained(method) for method in METHODS]
    expected = list(map(everything, models))
    with multiprocessing.get_context(start).Pool(1) as pool:
        assert pool.map_async(everything, models).get(timeout=300) == expected
