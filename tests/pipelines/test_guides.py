import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page, needs", [("pipelines.md", ["distributed", "sklearn"]), ("extending.md", [])])
def test_the_python_blocks_run_in_an_empty_folder(page, needs, tmp_path, monkeypatch):
    for package in needs:
        pytest.importorskip(package)
    blocks = re.findall(r"```python\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)
    assert blocks
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks), {})
