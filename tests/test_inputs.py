"""Every public call takes images as people have them, and survives degenerate ones."""

import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import shapeext as sx
from shapeext import _kernels
from tests.drawing import blobs, examples, scene

# Multiples of 5, so that a fifth of the contrast loses nothing.
SCENE = scene([("duck", 100, 90, 1.2)], (170, 210))[0] // 5 * 5


def memory_mapped(image, folder):
    np.save(folder / "scene.npy", image)
    return np.load(folder / "scene.npy", mmap_mode="r")


def saved(image, path):
    Image.fromarray(image).save(path)
    return path


FORMS = {
    "uint16": lambda image, _: image.astype(np.uint16) * 257,
    "12 bits in 16": lambda image, _: image.astype(np.uint16) * 16,
    "int64": lambda image, _: image.astype(np.int64) - 10**12,
    "float 0-1": lambda image, _: image / 255,
    "float 0-255": lambda image, _: image.astype(np.float32),
    "a fifth of the contrast": lambda image, _: image // 5 + 100,
    "big-endian": lambda image, _: image.astype(">u2"),
    "Fortran order": lambda image, _: np.asfortranarray(image),
    "negative strides": lambda image, _: image[::-1, ::-1].copy()[::-1, ::-1],
    "RGBA": lambda image, _: np.dstack([image, image, image, np.full_like(image, 255)]),
    "palette": lambda image, _: Image.fromarray(image).convert("P"),
    "CMYK": lambda image, _: Image.fromarray(image).convert("CMYK"),
    "memory-mapped": memory_mapped,
    "16-bit file": lambda image, folder: saved(image.astype(np.uint16) * 200, folder / "馬 é.TIF"),
}


@pytest.fixture(scope="module")
def models():
    return [sx.train(examples("duck", 1), method) for method in ("category", "rigid", "jurie-schmid")]


def everything(image, models):
    features = sx.extract_features(image, max_count=30)
    best = [model.find(image, min_score=0, max_count=1) for model in models]
    return {
        "regions": (np.c_[features.regions.centers, features.regions.radii], 0.05),
        "descriptors": (features.descriptors, 0.005),
        "spectrum": (sx.shape_spectrum(image), 2e-4),
        "signature": (sx.signature(image), 5e-3),
        # Category edges are cut at a few levels of a byte, so other depths bring other, near hypotheses.
        "category box": (best[0].boxes, 1.5),
        "boxes": (np.concatenate([found.boxes for found in best[1:]]), 0.2),
        "scores": (np.concatenate([found.scores for found in best]), 0.01),
    }


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_scene_gives_the_same_results(form, models, tmp_path):
    image = FORMS[form](SCENE, tmp_path)
    before = image.copy() if isinstance(image, np.ndarray) else None
    expected = everything(SCENE, models)
    assert len(expected["scores"][0]) == 3
    for name, (value, tolerance) in everything(image, models).items():
        np.testing.assert_allclose(value, expected[name][0], atol=tolerance, err_msg=name)
    assert before is None or np.array_equal(image, before)


@pytest.mark.parametrize("ink", [0, 255])
def test_a_shape_drawn_only_in_alpha_is_found(ink, models):
    alpha = np.where(SCENE < 85, 255, 0).astype(np.uint8)
    image = np.dstack([np.full((*SCENE.shape, 3), ink, np.uint8), alpha])
    for model in models[:2]:
        np.testing.assert_allclose(model.find(image).positions[0], model.find(SCENE).positions[0], atol=4)


def noise(deviation, mean=120):
    return np.random.default_rng(0).normal(mean, deviation, (240, 320)).round().clip(0, 255).astype(np.uint8)


def as_jpeg(image):
    stream = io.BytesIO()
    Image.fromarray(image).save(stream, "JPEG", quality=90)
    return Image.open(stream)


EMPTY = {
    "black": np.zeros((100, 120), np.uint8),
    "constant float": np.full((100, 120), 0.3),
    "faint noise": noise(0.4),
    "noise": noise(3),
    "dark frame": noise(1, 0),
    "1x1": np.ones((1, 1)),
    "4x4": blobs((4, 4), sigma=0.5),
    "1x5000": blobs((1, 5000)),
    "5000x1": blobs((5000, 1)),
}


@pytest.mark.parametrize("name", EMPTY)
def test_images_without_shapes_give_empty_results(name, models):
    features = sx.extract_features(EMPTY[name])
    assert features.descriptors.shape == (0, 128)
    assert features.regions.centers.shape == sx.match_features(features, features).pairs.shape == (0, 2)
    for model in models:
        found = model.find(EMPTY[name], rotation=True, mirror=True)
        assert (found.boxes.shape, found.transforms.shape, found.angles.shape) == ((0, 4), (0, 2, 3), (0,))
    assert sx.shape_spectrum(EMPTY[name]).sum() == pytest.approx(int("noise" in name or "dark" in name))
    assert np.isfinite(sx.signature(EMPTY[name])).all()


def test_no_object_is_found_in_a_ramp_or_in_compressed_noise(models):
    for image in np.add.outer(np.arange(100.0), np.arange(120.0)), as_jpeg(noise(2)):
        assert [len(model.find(image)) for model in models] == [0, 0, 0]


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (np.full((9, 9), np.nan), "NaN"),
        (np.full((9, 9), np.inf), "infinit"),
        (np.zeros((0, 9)), "no pixels"),
        (np.zeros((3, 40, 40)), "channel-first"),
        (np.zeros((2, 9, 9, 3)), "shape"),
        (np.broadcast_to(np.uint8(0), (30_000, 30_000)), "limit"),
    ],
)
def test_every_call_names_what_is_wrong_with_an_image(image, cause, models):
    calls = [sx.detect_regions, sx.extract_features, sx.detect_edges, sx.saliency_maps, sx.shape_spectrum]
    calls += [sx.curvature_maps, sx.signature, sx.Index().search, lambda image: sx.train([sx.Example(image)])]
    for call in calls + [model.find for model in models]:
        with pytest.raises(ValueError, match=cause):
            call(image)


def kernel_outputs(image, models):
    features = sx.extract_features(image, True, radius_range=(3, 99), affine=image.shape[1] % 2 == 0)
    maps = sx.saliency_maps(image, settings=sx.RegionSettings(weighted=True))
    arrays = [features.descriptors, maps.saliency, sx.curvature_maps(image).k1, sx.shape_spectrum(image)]
    return [*arrays, sx.signature(image), *(model.find(image, min_score=0).boxes for model in models)]


def assert_all_builds_agree(image, models):
    results = []
    for name in _kernels.instruction_sets()[::-1]:  # ends on the best, which is the default
        _kernels.use_instruction_set(name)
        results.append(kernel_outputs(image, models))
    for result in results:
        for ours, first in zip(result, results[0], strict=True):
            assert np.isfinite(ours).all()
            np.testing.assert_array_equal(ours, first)


@pytest.mark.parametrize("width", range(1, 68))
def test_every_width_gives_the_same_bits_on_every_instruction_set(width, models):
    assert_all_builds_agree(np.ascontiguousarray(SCENE[40:140:2, 30:164:2][:, :width]), models)


@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(st.integers(1, 90), st.integers(1, 90), st.integers(0, 2**32), st.floats(0, 5), st.booleans())
def test_random_images_give_the_same_bits_on_every_instruction_set(
    models, height, width, seed, sigma, binary
):
    image = blobs((height + 1, width), seed, sigma)[:height]
    assert_all_builds_agree(image > 0.5 if binary else image, models)
