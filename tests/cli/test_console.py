"""What shells and pipes do differently on Windows."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image
from skimage import data

from shapeext.cli.main import expand_wildcards


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    monkeypatch.chdir(tmp_path)
    for name in "b.png", "a.png", "[a] 部.png":
        Image.fromarray(data.coins()).save(name)


def test_only_stars_and_question_marks_are_wildcards():
    assert expand_wildcards(["-k", "?.png", "*.jpg"]) == ["-k", "a.png", "b.png", "*.jpg"]
    assert expand_wildcards(["[a]*", "[a].png"]) == ["[a] 部.png", "[a].png"]


def test_the_systems_shell_takes_wildcards_and_pipes_any_name():
    line = f'"{sys.executable}" -m shapeext search . *.png -k 1 --csv'
    rows = subprocess.check_output(line, shell=True, encoding="utf-8").splitlines()[1:]
    assert {row.split(",")[0] for row in rows} == {"a.png", "b.png", "[a] 部.png"}


@pytest.mark.parametrize(("options", "status"), [([], 1), (["--plot", "plot.png"], 0)])
def test_a_reader_that_leaves_costs_no_message_and_no_file(options, status):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        command = [sys.executable, "-m", "shapeext", "regions", "a.png", *options]
        done = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr, Path("plot.png").exists()) == (status, b"", bool(options))
