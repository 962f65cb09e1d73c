"""Indexes that earlier releases stored still open and find what they did. Never remake these files."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import shapeext as sx

FILES = ["colour.png", "copies/mirrored.jpg", "copies/turned.png", "deep.png", "grey.png", "large.jpg"]
NEAREST = {
    "signature-1": {"grey.png": 0, "copies/mirrored.jpg": 0.3164, "colour.png": 0.765},
    "spectrum-1": {"grey.png": 0, "deep.png": 0.0408, "copies/mirrored.jpg": 0.0452},
}


@pytest.fixture
def pictures(tmp_path):
    # As in any checkout, the files have moved and have new times.
    stored = Path(__file__).parent / "stored"
    return shutil.copytree(stored, tmp_path / "stored", copy_function=shutil.copyfile) / "pictures"


@pytest.fixture(params=NEAREST)
def index(request, pictures):
    with sx.Index(pictures.parent / f"{request.param}.db", create=False) as index:
        yield index


def paths(pictures, names):
    return [str(pictures / name) for name in names]


def test_every_entry_is_there(index, pictures):
    entries, skipped = index.entries(), index.skipped()
    assert entries.keys.tolist() == [*paths(pictures, FILES), "é", 7]
    assert entries.labels.tolist() == [None, "copy", "copy", None, None, None, "named", None]
    assert skipped.keys.tolist() == paths(pictures, ["blank.png", "broken.png"])
    assert skipped.reasons[0] == "the image is blank"


def test_the_pictures_still_give_the_stored_signatures(index, pictures):
    keys = paths(pictures, FILES)
    np.testing.assert_allclose([index.describe(key) for key in keys], index.signatures(keys), atol=2e-4)


def test_a_search_finds_what_it_did(index, pictures):
    hits, expected = index.search(pictures / "grey.png", 3), NEAREST[index.path.stem]
    assert hits.keys.tolist() == paths(pictures, expected)
    np.testing.assert_allclose(hits.distances, list(expected.values()), atol=1e-3)


@pytest.mark.parametrize("index", ["signature-1"], indirect=True)
def test_the_duplicates_are_the_same(index, pictures):
    for _ in range(2):  # the second time from what the file now remembers
        assert sorted(map(set, index.duplicates()[1:]), key=min) == [
            set(paths(pictures, ["colour.png", "copies/turned.png"])),
            set(paths(pictures, ["copies/mirrored.jpg", "grey.png"])),
        ]
    assert index.duplicates()[0] == [7, "é"]
    assert len(index) == len(FILES) + 2


def test_it_can_be_brought_up_to_date(index, pictures):
    (pictures / "grey.png").rename(pictures / "renamed.png")
    index.add(pictures)
    assert index.prune() == paths(pictures, ["grey.png"])
    assert len(index) == len(FILES) + 2
    assert index.search(pictures / "renamed.png", 1).keys.tolist() == paths(pictures, ["renamed.png"])
