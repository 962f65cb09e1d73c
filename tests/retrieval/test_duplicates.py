import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw
from skimage import data

import shapeext as sx
from shapeext.retrieval.duplicates import grouping as duplicates
from tests.retrieval.pictures import NAMES, blobs, photo, write_photos

CHANGES = {
    "recompressed": lambda picture: picture,
    "half": lambda picture: picture.reduce(2),
    "enlarged from a quarter": lambda picture: picture.reduce(4).resize(picture.size),
    "mirrored": lambda picture: picture.transpose(Image.TRANSPOSE),
    "turned": lambda picture: picture.rotate(17, Image.BILINEAR),
    "turned and mirrored": lambda picture: picture.rotate(-140, Image.BILINEAR, True).transpose(0),
    "cropped": lambda picture: picture.crop((0, 0, 0.84 * picture.width, 0.84 * picture.height)),
}


def indexed(paths):
    index = sx.Index()
    index.add(paths)
    return index


def stems(groups):
    return [[Path(key).stem for key in group] for group in groups]


@pytest.mark.parametrize("change", CHANGES)
def test_each_copy_joins_its_original(tmp_path, change):
    write_photos(tmp_path)
    for name in NAMES[:4]:
        CHANGES[change](photo(name)).save(tmp_path / f"{name}.jpg", quality=30)
    assert stems(indexed(tmp_path).duplicates()) == [[name, name] for name in NAMES[:4]]


def test_look_alikes_stay_apart(tmp_path):
    for name, pixels in zip(("left", "right"), data.stereo_motorcycle(), strict=False):
        Image.fromarray(pixels).save(tmp_path / f"{name}.jpg")
    Image.fromarray(data.brick()[:256]).save(tmp_path / "wall.png")
    Image.fromarray(data.brick()[256:]).save(tmp_path / "same wall.png")
    for name, text in enumerate(("Monday 14", "Friday 27")):
        poster = photo("coffee").copy()
        ImageDraw.Draw(poster).text((20, 170), text, "white", font_size=24)
        poster.save(tmp_path / f"poster {name}.png")
    assert indexed(tmp_path).duplicates() == []


def test_pages_of_one_layout_find_only_their_own_copies(tmp_path):
    random = np.random.default_rng(0)
    for number in range(9):
        page = Image.new("L", (425, 550), 255)
        lines = ["".join(random.choice(list("etaoinshr  "), 70)) for _ in range(32)]
        ImageDraw.Draw(page).text((40, 40), "\n".join(lines), 0)
        page.save(tmp_path / f"{number}.png")
    page.rotate(17, Image.BILINEAR, True).save(tmp_path / "8.jpg")
    assert stems(indexed(tmp_path).duplicates()) == [["8", "8"]]


def test_tiny_copies_group(tmp_path):
    for name in NAMES:
        photo(name).resize((32, 32)).save(tmp_path / f"{name}.png")
    photo("coffee").resize((32, 32)).transpose(0).save(tmp_path / "coffee.jpg", quality=80)
    assert stems(indexed(tmp_path).duplicates()) == [["coffee", "coffee"]]


def test_groups_depend_on_neither_order_nor_workers_and_change_no_file(tmp_path):
    for name in NAMES[:2]:
        for title, change in CHANGES.items():
            change(photo(name)).save(tmp_path / f"{name} {title}.jpg")
    before = {path: path.read_bytes() for path in sorted(tmp_path.iterdir())}
    expected = [[str(path) for path in before if path.name.startswith(name)] for name in NAMES[:2]]
    assert indexed(list(before)).duplicates(workers=1) == expected
    assert indexed(list(before)[::-1]).duplicates(workers=7) == expected
    assert before == {path: path.read_bytes() for path in tmp_path.iterdir()}


def test_folder_against_folder_lists_only_leaks(tmp_path):
    train, test = write_photos(tmp_path / "train", NAMES[:4]), write_photos(tmp_path / "test", NAMES[3:])
    photo("camera").save(train / "camera again.jpg")
    shutil.copy(test / "rocket.png", test / "rocket again.png")
    CHANGES["cropped"](photo("astronaut")).save(test / "leak.jpg")
    groups = indexed(train).duplicates(against=indexed(test))
    assert stems(groups) == [["astronaut", "leak"], ["coffee", "coffee"]]
    assert [Path(key).parent for key in groups[1]] == [train, test]


def test_crowds_cost_few_comparisons_and_hide_nothing(tmp_path, monkeypatch):
    compared, is_copy = [], duplicates.is_copy
    monkeypatch.setattr(duplicates, "is_copy", lambda a, b: compared.append(1) or is_copy(a, b))
    for number in range(200):
        blobs(0).save(tmp_path / f"same {number}.png")
    for number in range(20):
        photo("camera").save(tmp_path / f"whole {number}.jpg", quality=60 + number)
        CHANGES["cropped"](photo("camera")).save(tmp_path / f"part {number}.jpg", quality=60 + number)
    assert list(map(len, indexed(tmp_path).duplicates(workers=1))) == [40, 200]
    assert 39 <= len(compared) < 4 * 40


def test_a_moved_file_is_not_its_own_duplicate(tmp_path):
    index = indexed(write_photos(tmp_path, ["coins"]))
    (tmp_path / "coins.png").rename(tmp_path / "moved.png")
    index.add(tmp_path)
    assert index.duplicates() == []


def test_a_file_rewritten_at_the_same_size_is_no_longer_a_copy(tmp_path):
    for name in "abc":
        blobs(0).save(tmp_path / f"{name}.bmp")
    index = indexed(tmp_path)
    blobs(1).save(tmp_path / "c.bmp")
    for name in "bc":
        os.utime(tmp_path / f"{name}.bmp", (1, 1))
    assert stems(index.duplicates()) == [["a", "b"]]


def test_entries_without_files_group_only_when_equal():
    index, row = sx.Index(), sx.signature(photo("coins"))
    assert index.duplicates() == []
    index.add_signatures(
        ["b", "a", 3, "near", "blank", "void"], [row, row, row, row + 1e-3, *np.zeros((2, 128))]
    )
    assert index.duplicates() == [[3, "a", "b"]]


def test_plain_spectra_are_refused():
    with pytest.raises(ValueError, match="default signature"):
        sx.Index(spectrum=sx.SpectrumSettings()).duplicates()
