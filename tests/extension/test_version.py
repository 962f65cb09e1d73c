"""The example's C module, compiled against this header and against those of other releases."""

import importlib.util
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
import pytest

import shapeext as sx

SOURCE = Path(__file__).parents[2] / "examples/extension/src/shape_extras/plain_c.c"

pytestmark = pytest.mark.skipif(sys.platform != "linux" or not shutil.which("cc"), reason="needs cc on Linux")


def build_and_import(folder, part, change):
    header = Path(sx.get_include(), "shapeext.h").read_text()
    changed = re.sub(rf"(?<=define SHAPEEXT_API_{part} )\d+", lambda old: str(int(old[0]) + change), header)
    (folder / "shapeext.h").write_text(changed)
    built, includes = folder / "plain_c.so", [f"-I{folder}", f"-I{sysconfig.get_path('include')}"]
    subprocess.run(["cc", "-shared", "-fPIC", "-Wall", "-Werror", *includes, SOURCE, "-o", built], check=True)
    return importlib.util.module_from_spec(importlib.util.spec_from_file_location("plain_c", built))


@pytest.mark.parametrize("change", [0, -1])
def test_a_module_built_for_this_or_an_earlier_minor_version_runs(tmp_path, change):
    square = np.pad(np.ones((21, 21)), [(10, 30), (20, 20)])
    assert build_and_import(tmp_path, "MINOR", change).edge_centroid(square) == pytest.approx(
        (30, 20), abs=0.3
    )


@pytest.mark.parametrize("part, change", [("MAJOR", 1), ("MAJOR", -1), ("MINOR", 1)])
def test_any_other_is_refused_at_import(tmp_path, part, change):
    with pytest.raises(ImportError, match="rebuild it"):
        build_and_import(tmp_path, part, change)
