from pathlib import Path

import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose

from shapeext import Annotation, read_annotations, read_examples, write_annotations

BOX = [20, 20, 100, 80]
LINE = "0 .3 .5 .4 .6"


def labels(path="labels", **options):
    return {each.path.stem: each.labels.tolist() for each in read_annotations(path, **options)}


def add(name, *names, folder="labels"):
    write_annotations(
        folder, [Annotation(f"images/{name}.png", (200, 100), [BOX] * len(names), names)], "yolo"
    )


CLASS_FILES = [
    ("data.yaml", "# mine\nnc: 2\nnames: [nut, bolt]\nlicence: free"),
    ("parts.yml", "names:\r\n  0: nut\r\n  1: bolt  # hex\r\n\r\n# mine\r\nnc: 2\r\n"),
    ("Parts.YAML", "# mine\nnames:\n- nut\n- 'bolt'"),
    ("data.yaml", "names: {1: bolt, 0: nut,} # mine"),
    ("parts.names", "nut\nbolt"),
    ("labels/_darknet.labels", "nut\r\nbolt\r\n"),
    ("classes.txt", "\ufeffnut\nbolt\n\n"),
]


@pytest.mark.parametrize(("file", "text"), CLASS_FILES)
def test_adding_to_a_set_keeps_its_numbers_and_extends_its_names(put, file, text):
    put(file, text), put("args.yaml", "epochs: 3"), put("images/old.png"), put("labels/old.txt", LINE)
    put("images/new.png")
    add("new", "bolt")
    assert Path(file).read_bytes() == text.encode()
    add("new", "bolt", "a: washer")
    assert labels() == {"old": ["nut"], "new": ["bolt", "a: washer"]}
    assert np.loadtxt("labels/new.txt")[:, 0].tolist() == [1, 2]
    assert not Path("labels/classes.txt").exists()
    if "mine" in text:
        settings = yaml.safe_load(Path(file).read_text())
        assert "# mine" in Path(file).read_text() and settings["names"][2] == "a: washer"
        assert settings.get("nc", 3) == 3


def test_the_yaml_of_another_set_is_left_alone(put):
    put("data.yaml", "names: [nut]"), put("images/a.png")
    add("a", "nut", folder="found"), add("a", "ant", folder="found")
    assert Path("data.yaml").read_text() == "names: [nut]" and labels("found") == {"a": ["ant"]}


def test_a_list_beside_the_labels_and_a_longer_yaml_grow_together(put):
    put("data.yaml", "names: [nut, bolt]"), put("labels/classes.txt", "nut"), put("images/a.png")
    add("a", "washer")
    assert Path("labels/classes.txt").read_text().split() == ["nut", "bolt", "washer"]
    assert labels("data.yaml") == {"a": ["washer"]}


def test_numbers_without_names_keep_their_meaning(put):
    put("images/old.png"), put("images/new.png"), put("labels/old.txt", "2 .3 .5 .4 .6")
    write_annotations("copy", read_annotations("labels"), "yolo")
    assert Path("copy/old.txt").read_text().split()[0] == "2"
    add("new", "bolt")
    assert labels() == {"old": ["2"], "new": ["bolt"]}


def test_names_that_contradict_each_other_need_the_yaml_itself(put):
    (
        put("a.yaml", "names: [nut]"),
        put("b.yaml", "names: [bolt]"),
        put("images/a.png"),
        put("labels/a.txt", LINE),
    )
    with pytest.raises(ValueError, match=r"a\.yaml calls class 0 'nut'.*b\.yaml"):
        labels()
    assert labels("b.yaml") == {"a": ["bolt"]}


@pytest.mark.parametrize(
    ("description", "folder"),
    [
        ("path: /elsewhere/set\ntrain: images/train\nval: [images/val]", "{kind}/{split}"),
        ("train: ../train/images\nval: ../val/images", "{split}/{kind}"),
        ("path: .\ntrain: train.txt\nval: images\\val", "{kind}/{split}"),
    ],
)
def test_a_yaml_gives_its_splits(put, description, folder):
    put("set/any.yaml", f"{description}\nnames: [nut]"), put("set/train.txt", "./images/train/train.png\n")
    for split in "train", "val":
        put(f"set/{folder.format(kind='images', split=split)}/{split}.png")
        put(f"set/{folder.format(kind='labels', split=split)}/{split}.txt", LINE)
    put(f"set/{folder.format(kind='images', split='val')}/empty.png")
    assert labels("set/any.yaml") == {"train": ["nut"], "val": ["nut"], "empty": []}
    assert labels("set/any.yaml", split="val") == {"val": ["nut"], "empty": []}
    assert [example.image.stem for example in read_examples("set/any.yaml")] == ["train"]


@pytest.mark.parametrize(
    ("settings", "line", "format", "score"),
    [
        ("kpt_shape: [2, 2]", f"{LINE} .2 .3 .4 .7", None, None),
        ("kpt_shape: [1, 3]", f"{LINE} .2 .3 .97 .9 12", None, 0.9),
        ("", f"{LINE} .2 .3 2 0 0 0", None, None),
        ("", f"{LINE} .2 .3 .4 .7", "yolo-pose", None),
        ("", f"{LINE} .9", None, 0.9),
        ("", f"{LINE} 1.0", None, 1),
        ("", f"{LINE} 1", None, None),
        ("", f"{LINE} 17", None, None),
        ("", f"{LINE} .9 1", None, 0.9),
        ("", f"{LINE} .9 17", None, 0.9),
        ("", "0 17 .3 .5 .4 .6", None, None),
        ("", "0 .1 .2 .5 .2 .5 .8 .1 .8 .9 17", None, 0.9),
        ("", "0 .1 .2 .5 .2 .5 .8", None, None),
    ],
)
def test_lines_of_every_task_give_their_box(put, settings, line, format, score):
    put("data.yaml", f"names: [nut]\n{settings}"), put("labels/classes.txt", "nut")
    put("images/a.png"), put("labels/a.txt", line)
    (found,) = read_annotations("labels", format)
    assert_allclose(found.boxes, [BOX])
    assert (None if found.scores is None else found.scores[0]) == score


def test_four_points_are_an_outline_unless_the_whole_set_has_rectangles(put):
    put("images/a.png"), put("images/b.png"), put("labels/a.txt", "0 .2 .1 .4 .5 .3 .7 .1 .3")
    assert read_annotations("labels")[0].corners is not None
    assert read_annotations("labels", "yolo-seg")[0].corners is None
    for other in "0 .1 .1 .5 .1 .4 .9 .2 .9", "0 .1 .1 .5 .1 .4 .9":
        put("labels/b.txt", other)
        first = read_annotations("labels")[0]
        assert first.corners is None and first.mask(0).sum() == pytest.approx(1600, rel=0.03)


@pytest.mark.parametrize(("format", "columns"), [("yolo", 5), ("yolo-obb", 9)])
def test_files_pass_the_checks_of_ultralytics(put, format, columns):
    found = Annotation("a.png", (200, 100), [[-30, -20, 230, 90], BOX], "nut", scores=[0.9, 0.8])
    write_annotations("labels", [found], format)
    table = np.loadtxt("labels/a.txt")
    assert table.shape == (2, columns) and table.min() >= 0 and table.max() <= 1
    write_annotations("labels", [found], format, scores=True)
    assert np.loadtxt("labels/a.txt")[:, columns].tolist() == [0.9, 0.8]


@pytest.mark.parametrize("name", ["README.txt", "README_roboflow.txt", "notes.txt", "train_list.txt"])
def test_other_text_is_no_label_file(put, name):
    put("images/a.png"), put("labels/a.txt", LINE), put(f"labels/{name}", "2024 export of 1 image\n")
    assert labels() == {"a": ["0"]}
    put(f"crops/{name}", "About these"), put("crops/nut/a.png")
    assert [example.label for example in read_examples("crops")] == ["nut"]
    with pytest.raises(ValueError, match="which holds none"):
        add(Path(name).stem, "nut")
