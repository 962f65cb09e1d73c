import numpy as np
import pytest
from PIL import Image
from skimage import data

import shapeext as sx
from shapeext import _kernels
from shapeext.retrieval.describing import signatures
from shapeext.retrieval.describing._joint_spectra import patch_spectra
from tests.reference import signature as reference
from tests.retrieval.pictures import NAMES, photo

CAMERA = np.asarray(photo("camera"))[10:251]
DISC = np.hypot(*np.mgrid[-120:121, -160:160]) < 110


def apart(a, b):
    return np.linalg.norm(sx.signature(a) - sx.signature(b))


@pytest.mark.parametrize("masked", [False, True])
def test_joint_spectra_follow_their_formulas(instruction_set, masked):
    image = CAMERA[::2, ::2].astype(np.float32) / 255
    mask = (DISC[::2, ::2] | (not masked)).astype(np.float32)
    frame = np.array([83.3, 57.1]), np.array([[1.2, 0.15], [0.15, 0.85]]), (78.7, 59.2), 0.5
    found = patch_spectra(_kernels.Plane(image), _kernels.Plane(mask) if masked else None, *frame)
    np.testing.assert_allclose(found, reference.patch_spectra(image, mask, *frame), atol=2e-4)


def test_instruction_sets_change_no_bit(instruction_set):
    found = sx.signature(CAMERA)
    _kernels.use_instruction_set(_kernels.instruction_sets()[-1])
    assert np.array_equal(found, sx.signature(CAMERA))


def test_the_values_of_version_1_stay():
    """Stored indexes rely on them. If this fails on purpose, raise the version."""
    assert signatures.VERSION == 1
    np.testing.assert_allclose(
        sx.signature(data.camera())[:6], [0.1598, -0.1868, -0.1957, 0.1832, 0.1046, -0.1635], atol=1e-3
    )


def test_different_photographs_are_far_apart():
    rows = np.array([sx.signature(photo(name)) for name in NAMES])
    assert rows.dtype == np.float32
    np.testing.assert_allclose(np.linalg.norm(rows, axis=1), 1, atol=1e-5)
    assert np.linalg.norm(rows[:, None] - rows, axis=2)[np.triu_indices(len(rows), 1)].min() > 0.9


@pytest.mark.parametrize(
    "copy",
    [np.rot90(CAMERA), CAMERA[:, ::-1], CAMERA / 5 + 100, CAMERA.astype(">u2") * 16, np.dstack([CAMERA] * 3)],
)
def test_exact_symmetries_leave_the_signature(copy):
    assert apart(copy, CAMERA) < 2e-3


@pytest.mark.parametrize("size", [(160, 120), (450, 339), (1500, 1130), (400, 220)])
def test_size_hardly_matters(size):
    assert apart(Image.fromarray(CAMERA).resize(size), CAMERA) < 0.2


@pytest.mark.parametrize("degrees", [10, 45, 127])
def test_an_object_may_turn_and_move_on_its_ground(degrees):
    cut_out = Image.fromarray(np.pad(CAMERA * DISC, 30))
    assert apart(cut_out.rotate(degrees, Image.BICUBIC, expand=True, translate=(9, -7)), cut_out) < 0.2


@pytest.mark.parametrize(("degrees", "fill"), [(5, 0), (17, 255), (45, 0), (-110, 0)])
def test_a_photograph_may_turn_on_a_larger_canvas(degrees, fill):
    picture = photo("chelsea").convert("L")
    assert apart(picture.rotate(degrees, Image.BICUBIC, expand=True, fillcolor=fill), picture) < 0.25


def test_a_plain_tilted_rectangle_is_a_shape():
    plain = Image.new("L", (200, 120), 255)
    assert apart(plain.rotate(30, Image.BICUBIC, expand=True), np.pad(plain, 20)) < 0.8


def test_pixels_outside_the_mask_have_no_effect():
    other = np.where(DISC, CAMERA, np.random.default_rng(0).integers(0, 256, DISC.shape, np.uint8))
    assert np.array_equal(sx.signature(other, mask=DISC), sx.signature(CAMERA, mask=DISC))
    box = np.zeros(CAMERA.shape, bool)
    box[20:200, 50:250] = True
    assert np.array_equal(sx.signature(CAMERA, mask=box), sx.signature(CAMERA[20:200, 50:250]))
    assert not sx.signature(CAMERA, mask=box & False).any()


@pytest.mark.parametrize("margin", [0, 1200])
def test_a_reduced_jpeg_is_close_to_its_pixels(tmp_path, margin):
    pixels = np.pad(CAMERA, margin) if margin else np.asarray(Image.fromarray(CAMERA).resize((2003, 1501)))
    Image.fromarray(pixels).save(tmp_path / "large.jpg", quality=90)
    assert apart(tmp_path / "large.jpg", sx.read_image(tmp_path / "large.jpg")) < 0.15


def test_blank_images_are_all_zero():
    noise = np.random.default_rng(0).normal(0, 2, (200, 300))
    dark = (noise + 4).clip(0).astype(np.uint8)
    for image in (
        np.full((99, 99), 7),
        noise + 128,
        dark,
        CAMERA[:1, :1],
        CAMERA[:4, :4],
        np.arange(5000)[None],
    ):
        assert np.array_equal(sx.signature(image), np.zeros(128))


def test_odd_images_have_finite_signatures(instruction_set):
    random, dot = np.random.default_rng(0), np.zeros((300, 300))
    dot[0, 0] = 1
    shapes = (8, 8), (9, 67), (8, 5000), (3000, 11)
    for image in (dot, np.add.outer(range(50), range(60)), *(random.random(shape) for shape in shapes)):
        assert np.linalg.norm(sx.signature(image)) == pytest.approx(1)
