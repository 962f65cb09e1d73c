import csv
import json
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import shapeext as sx
from shapeext.cli.main import main
from shapeext.core.geometry import box_overlaps
from tests.drawing import disc, examples, scene

HOSTILE = "=1+$x^$<b>&"


@pytest.fixture
def run(capsys):
    def call(*words, status=0):
        assert main([str(word) for word in words]) == status
        return capsys.readouterr()

    return call


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("ducks")
    (root / "test" / "deeper").mkdir(parents=True)
    drawn = {f"{i}.png": (example.image, [example.box]) for i, example in enumerate(examples("duck"))}
    drawn["test/a é.PNG"] = scene([("duck", 100, 90, 1.4), ("duck", 290, 210, 0.9)])
    drawn["test/deeper/b.png"] = scene([], (90, 120))
    marked = []
    for name, (image, boxes) in drawn.items():
        Image.fromarray(image).save(root / name)
        marked.append(sx.Annotation(root / name, image.shape[::-1], boxes, HOSTILE))
    sx.write_annotations(root / "train.json", marked[:3], "coco")
    sx.write_annotations(root / "test.csv", marked[3:], "csv")
    assert main(["train", str(root / "train.json"), "-o", str(root / "model")]) == 0
    return root


def has_colour(path):
    return np.ptp(np.asarray(Image.open(path).convert("RGB")), axis=2).max() > 100


def test_regions(run, tmp_path):
    Image.fromarray((255 * disc(90, (40, 50), 20)).astype(np.uint8)).save(tmp_path / "disc.png")
    (row,) = json.loads(
        run("regions", tmp_path / "disc.png", "--json", "--max-count", 1, "--plot", tmp_path / "r.png").out
    )
    assert [row["x"], row["y"], row["radius"]] == pytest.approx([40, 50, 20], abs=0.4)
    assert has_colour(tmp_path / "r.png")
    assert run("regions", tmp_path / "disc.png", "--affine").out.split()[:3] == ["x", "y", "radius"]


def test_match(run, folder, tmp_path):
    rows = json.loads(
        run(
            "match",
            folder / "0.png",
            folder / "0.png",
            "--json",
            "--max-count",
            5,
            "--plot",
            tmp_path / "m.png",
        ).out
    )
    assert [(row["x1"] - row["x2"], row["distance"]) for row in rows] == [(0, 0)] * 5
    assert has_colour(tmp_path / "m.png")


@pytest.mark.parametrize("method", ["category", "rigid", "jurie-schmid"])
def test_train_on_a_box_then_find_it(run, folder, tmp_path, method):
    box = examples("duck", 1)[0].box
    run(
        "train",
        folder / "0.png",
        "--box",
        *box,
        "--label",
        "duck",
        "--method",
        method,
        "-o",
        tmp_path / "m",
        "--plot",
        tmp_path / "m.png",
    )
    (entry,) = json.loads(
        run("find", tmp_path / "m", folder / "0.png", "--json", "--votes", "--plot", tmp_path / "f.png").out
    )
    assert entry["detections"][0]["label"] == "duck"
    assert box_overlaps(np.array(entry["detections"][0]["box"]), box) > 0.9
    assert has_colour(tmp_path / "m.png")
    assert has_colour(tmp_path / "f.png")


def test_each_box_may_have_its_own_label(run, tmp_path):
    image, boxes = scene([("duck", 100, 90, 1.2), ("truck", 290, 210, 1)])
    Image.fromarray(image).save(tmp_path / "a.png")
    words = "train", tmp_path / "a.png", "-o", tmp_path / "m", "--box", *boxes[0], "--label", "duck"
    assert "one for each --box" in run(*words, "--label", "truck", status=1).err
    run(*words, "--box", *boxes[1], "--label", "truck")
    found = sx.load_model(tmp_path / "m").find(image)
    assert list(found.labels[np.argsort(found.boxes[:, 0])]) == ["duck", "truck"]


def test_find_does_not_import_what_only_training_needs(folder):
    script = "import sys; from shapeext.cli.main import main; main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", script, "find", folder / "model", folder / "0.png"]
    words = subprocess.check_output(command, text=True).split()
    assert "shapeext.recognition.category.model" in words
    assert not {"scipy.fft", "matplotlib", "skimage"} & set(words)


def test_find_goes_on_past_an_unreadable_file(run, folder, tmp_path):
    (tmp_path / "broken.jpg").write_bytes(b"\xff\xd8\xff")
    words = "find", folder / "model", tmp_path / "broken.jpg", folder / "test"
    printed = run(*words, "--json", "--export", tmp_path / "found.json", status=1)
    entries = json.loads(printed.out)
    assert [(len(entry["detections"]), entry["error"] is None) for entry in entries] == [
        (0, False),
        (2, True),
        (0, True),
    ]
    assert "broken.jpg" in printed.err
    assert [len(image) for image in sx.read_annotations(tmp_path / "found.json")] == [2, 0]
    assert [line.split()[10] for line in run(*words, status=1).out.splitlines()] == [
        "label",
        HOSTILE,
        HOSTILE,
    ]


def test_find_counts_each_label_in_each_image(run, folder):
    words = "find", folder / "model", folder / "test", "--count"
    rows = [line.split()[:2] for line in run(*words).out.splitlines()]
    assert rows == [["count", "label"], ["2", HOSTILE], ["0", HOSTILE]]
    entries = json.loads(run(*words, "--json").out)
    assert [entry["counts"] for entry in entries] == [{HOSTILE: 2}, {HOSTILE: 0}]


def test_find_draws_a_folder_and_keeps_labels_as_text(run, folder, tmp_path):
    run(
        "find",
        folder / "model",
        folder / "test",
        "--plot",
        tmp_path / "out",
        "--export",
        tmp_path / "found.csv",
    )
    assert has_colour(tmp_path / "out" / "a é.PNG.found.png")
    assert not has_colour(tmp_path / "out" / "deeper" / "b.png.found.png")
    assert (
        next(csv.DictReader((tmp_path / "found.csv").read_text("utf-8-sig").splitlines()))["label"]
        == f"'{HOSTILE}"
    )
    run("find", folder / "model", folder / "0.png", "--plot", tmp_path / "a.svg")
    assert not [
        element for element in ElementTree.parse(tmp_path / "a.svg").iter() if element.tag.endswith("}b")
    ]


def test_evaluate_scores_and_sets_a_threshold(run, folder, tmp_path):
    words = "evaluate", folder / "model", folder / "test.csv"
    report = json.loads(
        run(*words, "--json", "--precision", 1, "-o", tmp_path / "m", "--plot", tmp_path / "p.png").out
    )
    assert report["ap_by_label"] == {HOSTILE: 1}
    assert sx.load_model(tmp_path / "m").threshold == report["threshold"] != 0.5
    assert has_colour(tmp_path / "p.png")
    assert "mean AP 0.000" in run(*words, "--iou", 0.999, "--errors", tmp_path / "e.png").out
    assert has_colour(tmp_path / "e.png")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("regions missing.png", "missing.png"),
        ("regions train.json", "train.json"),
        ("regions 0.png --radius-range 9 3", "radius_range"),
        ("regions 0.png --plot 0.png", "0.png"),
        ("match 0.png 1.png --plot 1.png", "1.png"),
        ("train 0.png --box 90 9 3 50 -o new", "inverted"),
        ("train 0.png -o 1.png", "1.png"),
        ("train train.json -o train.json", "train.json"),
        ("train train.json --box 1 1 9 9 -o new", "--box"),
        ("train train.json --method rigid --features a/b -o new", "features are for category"),
        ("find model 0.png --features a/b", "trained without features"),
        ("evaluate model test.csv --features a/b", "trained without features"),
        ("find 0.png 1.png", "not a shapeext model"),
        ("find model 0.png --polarity", "rigid"),
        ("find model 0.png --export model", "model"),
        ("find model test --plot one.png", "folder"),
        ("find model test --min-score 7", "min_score"),
        ("evaluate model test.csv -o new", "--precision"),
        ("train train.json -o new --plot learned.xyz", "learned.xyz"),
        ("train train.json -o new --plot gone/learned.png", "no folder gone"),
        ("train train.json -o gone/new", "no folder gone"),
        ("evaluate model test.csv --precision 1 -o new --errors errors.txt", "--errors"),
    ],
)
def test_bad_input_prints_one_line_and_loses_nothing(run, folder, monkeypatch, words, cause):
    monkeypatch.chdir(folder)
    before = {path: path.read_bytes() for path in folder.glob("*") if path.is_file()}
    (line,) = run(*words.split(), status=1).err.splitlines()
    assert cause in line
    assert {path: path.read_bytes() for path in folder.glob("*") if path.is_file()} == before


def test_the_demo_finds_what_it_shows(run, tmp_path):
    shown = {row["picture"]: row["shows"] for row in json.loads(run("demo", "-o", tmp_path, "--json").out)}
    assert all(map(has_colour, shown))
    assert shown[str(tmp_path / "category.png")].startswith("24 coins")
    assert shown[str(tmp_path / "parts.png")].startswith("3 parts")


def test_help_loads_no_numerical_library():
    printed = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "shapeext", "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert "evaluate" in printed.stdout
    assert "numpy" not in printed.stderr


def test_files_are_written_though_nobody_reads_the_table(folder, tmp_path):
    sx.train(sx.read_examples(folder / "train.json")).save(tmp_path / "model")
    outputs = "--export", tmp_path / "found.csv", "--plot", tmp_path / "pictures"
    command = [sys.executable, "-m", "shapeext", "find", tmp_path / "model", folder / "test", *outputs]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert process.returncode == 0
    assert sum(map(len, sx.read_annotations(tmp_path / "found.csv"))) == 2
    assert len(list((tmp_path / "pictures").rglob("*.png"))) == 2
