import json
import zipfile

import numpy as np
import pytest

import shapeext as sx
from shapeext.recognition import storage
from tests.drawing import scene

IMAGE, _ = scene([("duck", 100, 90, 1.2)], (180, 220))


def rewritten(path, header=None, **changes):
    with np.load(path) as file:
        arrays = dict(file)
    text = json.dumps(json.loads(arrays["header"].tobytes()) | (header or {}))
    np.savez(
        path.with_suffix(".npz"), **arrays | {"header": np.frombuffer(text.encode(), np.uint8)} | changes
    )
    return path.with_suffix(".npz")


@pytest.fixture
def saved(ducks, tmp_path):
    ducks.save(tmp_path / "ducks.model")
    return tmp_path / "ducks.model"


def test_a_saved_model_gives_the_same_results(voting_model, tmp_path):
    voting_model.with_threshold(0.125).save(tmp_path / "m")
    loaded = sx.load_model(tmp_path / "m")
    assert (loaded.method, loaded.labels, loaded.threshold) == (voting_model.method, ("duck",), 0.125)
    assert loaded.find(IMAGE) == voting_model.find(IMAGE, min_score=0.125)
    assert len(loaded.find(IMAGE))


def test_a_failed_save_leaves_the_old_file(ducks, saved, monkeypatch):
    def fail(file, **arrays):
        file.write(b"half")
        raise KeyboardInterrupt

    before = saved.read_bytes()
    monkeypatch.setattr(np, "savez_compressed", fail)
    with pytest.raises(KeyboardInterrupt):
        ducks.save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_newer_foreign_truncated_and_pickled_files_are_refused(saved):
    with pytest.raises(ValueError, match="newer shapeext"):
        sx.load_model(rewritten(saved, {"version": 99}))
    with pytest.raises(ValueError, match="not a shapeext model"):
        sx.load_model(rewritten(saved, templates=np.array([print], object)))
    for content in (b"", b"\x89PNG", saved.read_bytes()[:5000]):
        saved.write_bytes(content)
        with pytest.raises(ValueError, match=r"ducks\.model is not a shapeext model"):
            sx.load_model(saved)


def test_a_file_that_unpacks_past_the_limit_is_refused(saved, monkeypatch):
    with zipfile.ZipFile(saved, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("large.npy", bytes(3_000_000))
    monkeypatch.setattr(storage, "MAX_BYTES", 2_000_000)
    with pytest.raises(ValueError, match="unpacks to more than"):
        sx.load_model(saved)


def test_every_array_is_checked(voting_model, tmp_path):
    voting_model.save(tmp_path / "m")
    for name, array in voting_model.arrays.items():
        for damaged in (array[:-1], array[None], array.astype(complex), np.full(array.shape, np.nan)):
            with pytest.raises(ValueError, match="damaged"):
                sx.load_model(rewritten(tmp_path / "m", **{name: damaged}))
        if array.dtype.kind == "i":
            for value in (-1, 10**6):
                with pytest.raises(ValueError, match="damaged"):
                    sx.load_model(rewritten(tmp_path / "m", **{name: np.full_like(array, value)}))
