"""Commands lose no file, and no name costs a result."""

import csv
import io
import json
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import shapeext as sx
from shapeext.cli.main import main
from shapeext.cli.outputs import PLOT_SUFFIXES
from shapeext.io.files import list_images
from tests.drawing import disc

PICTURE = Image.fromarray((255 * disc(80, (40, 40), 20)).astype(np.uint8))
TRUTH = sx.Annotation("images/a.png", (80, 80), [[15, 15, 65, 65]], "person")


@pytest.fixture(scope="module")
def model():
    return sx.train([sx.Example(PICTURE, label="disc")], "rigid")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, model):
    monkeypatch.chdir(tmp_path)
    Path("images").mkdir()
    PICTURE.save("images/a.png")
    model.save("m")


def run(line):
    return main(line.split())


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def assert_refused_before_the_work(line, cause, capsys):
    before = files()
    capsys.readouterr()
    assert run(line) == 1
    printed = capsys.readouterr()
    assert cause in printed.err and not printed.out and files() == before


@pytest.mark.parametrize(
    "target", ["t.json", "t.csv", "l --format yolo", "l --format voc", "l --format labelme"]
)
def test_annotations_are_replaced_only_on_request(target, capsys):
    path, *_, format = [*target.split(), *{"t.json": ["coco"], "t.csv": ["csv"]}.get(target, [])]
    sx.write_annotations(path, [TRUTH], format)
    assert_refused_before_the_work(f"find m images --export {target}", "--overwrite", capsys)
    before = Path("images/a.png").read_bytes()
    Path("images/a.png").write_bytes(before[:60])
    assert run(f"find m images --export {target} --overwrite") == 1  # every image fails
    Path("images/a.png").write_bytes(before)
    assert sx.read_annotations(path)[0].labels.tolist() == ["person"]
    assert run(f"find m images --export {target} --overwrite") == 0
    assert sx.read_annotations(path)[0].labels.tolist() == ["disc"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("find m images/a.png --plot photo.png", "not a plot"),
        ("regions photo.png --plot images/a.png", "not a plot"),
        ("search images photo.png --plot images/a.png", "images"),
        ("evaluate m t.json --errors images/a.png", "not a plot"),
        ("train t.json -o index.db", "not a model"),
        ("train t.json -o images", "folder"),
        ("train t.json -o x --plot x", "both write"),
        ("find m images --export index.db --overwrite", "not annotations"),
        ("find m images --export photo.png --overwrite", "not annotations"),
        ("find m images --export images", "folder"),
        ("find m images --export t.json/labels --format yolo", "not a folder"),
        ("find m images --export new.json --format coco-results", "image_id"),
        ("find m images --plot t.json/deeper", "not a folder"),
        ("find m images twin --export new --format voc", "would share"),
        ("find m images --export locked.json --overwrite", "write-protected"),
        ("train t.json -o locked.model", "write-protected"),
    ],
)
def test_no_output_replaces_what_it_should_not(line, cause, model, capsys):
    Path("twin").mkdir()
    for name in "photo.png", "twin/a.png", "twin/a.jpg":
        PICTURE.save(name)
    for name in "t.json", "locked.json":
        sx.write_annotations(name, [TRUTH], "coco")
    with sx.Index("index.db"):
        model.save("locked.model")
    for name in "locked.json", "locked.model":
        Path(name).chmod(0o444)
    assert_refused_before_the_work(line, cause, capsys)


def test_a_plot_that_annotations_name_is_an_input(capsys):
    assert run("regions images/a.png --plot p.png") == 0
    sx.write_annotations(
        "t.json", [sx.Annotation("p.png", sx.read_image("p.png").shape[::-1], TRUTH.boxes)], "coco"
    )
    for line in "evaluate m t.json --plot p.png", "train t.json -o new --plot p.png":
        assert_refused_before_the_work(line, "which this command reads", capsys)


@pytest.mark.parametrize("plot", ["images", *(f"images/result{suffix}" for suffix in PLOT_SUFFIXES)])
def test_plots_are_not_searched_and_are_drawn_again(plot):
    for _ in range(2):
        assert run(f"find m images --plot {plot}") == 0
    assert len(list(Path("images").iterdir())) == 2 and list_images("images") == [Path("images/a.png")]


def test_a_plot_that_cannot_be_written_costs_no_export():
    try:
        PICTURE.save(f"images/{'x' * 250}.png")
    except OSError:
        pytest.skip("this file system refuses the name")
    assert run("find m images --plot plots --export t.csv") == 1
    assert len(sx.read_annotations("t.csv")) == 2


class Terminal(io.TextIOWrapper):
    def isatty(self):
        return True


@pytest.mark.parametrize("name", ["部品", "caf\udce9", "\x1b]0;title\x07\x9b"])
def test_no_name_costs_a_result_or_drives_the_terminal(name, monkeypatch):
    try:
        PICTURE.save(f"images/{name}.png")
    except OSError:
        pytest.skip("this file system refuses the name")
    Path(f"images/{name}.jpg").touch()
    terminal = Terminal(io.BytesIO(), "cp1252", write_through=True)
    monkeypatch.setattr(sys, "stdout", terminal)
    errors = Terminal(io.BytesIO(), "cp1252", "backslashreplace", write_through=True)  # as Python sets it up
    monkeypatch.setattr(sys, "stderr", errors)
    assert run("find m images --export t.csv --plot plots") == 1  # for the empty file
    assert sorted(each.path.stem for each in sx.read_annotations("t.csv") if len(each)) == sorted(["a", name])
    assert run("evaluate m t.csv --iou 1 --errors errors.png") == 0
    assert run("duplicates images --csv") == 0
    assert main(["regions", f"images/{name}.jpg"]) == 1
    with pytest.raises(SystemExit):
        main(["regions", "images/a.png", name])
    assert not set(terminal.buffer.getvalue() + errors.buffer.getvalue()) & {0x1B, 0x07, 0x9B}


@pytest.mark.parametrize(("name", "dpi"), [("a.tif", ""), ("a.pdf", "&dpi=72")])
def test_find_goes_through_pages_and_exports_poses(name, dpi, capsys):
    PICTURE.save(
        name,
        save_all=True,
        append_images=[Image.new("L", (80, 80)), PICTURE.transform((80, 80), 0, (1, 0, -7, 0, 1, 0))],
    )
    assert run(f"find m {name} --dpi 72 --upright --json --export t.csv") == 0
    entries = json.loads(capsys.readouterr().out)
    assert [(entry["image"], len(entry["detections"])) for entry in entries] == [
        (f"{name}#page={number}{dpi}", number % 2) for number in (1, 2, 3)
    ]
    first, _, last = csv.DictReader(Path("t.csv").read_text().splitlines())
    assert float(last["x"]) - float(first["x"]) == pytest.approx(7, abs=0.3)
    assert [float(last[key]) for key in ("y", "scale", "mirrored")] == pytest.approx([39.5, 1, 0], abs=0.3)
    assert run(f"train {name}#page=3 --method rigid -o m") == 0
