import csv
import json
from pathlib import Path

import pytest
from PIL import Image

from benchmarks.plates import cover, photograph
from shapeext.cli.main import main

GAUGES = """
calibration: 0.1
gauges:
  - {name: "=bore", kind: circle, centre: [62, 87], diameter: 30, limits: [3.0, 3.1]}
"""


@pytest.fixture(autouse=True)
def files(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model.save("plate.model")
    Path("gauges.yaml").write_text(GAUGES)
    shapes = {"good": cover(1), "chipped": cover(2, chips=[(0, 35, 8)]), "thick": cover(3, swell=0.6)}
    for name, covered in {**shapes, "empty": 0 * cover(), "cut": cover()[:, :135]}.items():
        Image.fromarray(photograph(covered, blur=0.8)).save(f"{name}.png")


def inspect(words):
    return main(["inspect", "plate.model", *words.split()])


def test_rows_export_and_pictures(capsys):
    assert inspect("good.png chipped.png thick.png --gauges gauges.yaml --export out.csv --plot plots") == 3
    assert capsys.readouterr().out.splitlines()[-1] == "1 pass, 2 fail"
    rows = {row["image"]: row for row in csv.DictReader(Path("out.csv").read_text().splitlines())}
    assert {name: row["reason"] for name, row in rows.items()} == {
        "good.png": "",
        "chipped.png": "missing",
        "thick.png": "'=bore",
    }
    assert float(rows["thick.png"]["'=bore"]) == pytest.approx(2.92, abs=0.005)
    assert len(list(Path("plots").glob("*.inspected.png"))) == 3
    assert inspect("good.png --export out.csv") == 1
    assert "thick.png" in Path("out.csv").read_text()


@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("good.png --gauges gauges.yaml", 0),
        ("good.png empty.png", 3),
        ("cut.png", 3),
        ("good.png --expect 2", 3),
        ("cut.png --expect 0", 0),
        ("chipped.png --fault-score 1", 0),
        ("good.png --fault-score 2", 1),
    ],
)
def test_exit_status(words, status):
    assert inspect(words) == status


def test_a_broken_image_costs_no_other_result(capsys):
    Path("broken.png").write_text("no picture")
    assert inspect("broken.png chipped.png --json") == 1
    broken, chipped = json.loads(capsys.readouterr().out)
    assert (broken["verdict"], chipped["differences"][0]["kind"]) == ("error", "missing")
