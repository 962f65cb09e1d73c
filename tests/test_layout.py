"""Imports follow the data's one direction."""

import re
from pathlib import Path

import pytest

import shapeext

ALLOWED = {
    "core": set(),
    "io": {"core"},
    "features": {"core", "io"},
    "recognition": {"core", "io", "features"},
    "retrieval": {"core", "io", "features"},
    "inspection": {"core", "io", "features", "recognition"},
    "plot": {"core", "io", "features", "recognition", "retrieval", "inspection"},
}


@pytest.mark.parametrize("package", ALLOWED)
def test_a_package_imports_only_what_comes_before_it(package):
    sources = [
        path for path in (Path(shapeext.__file__).parent / package).rglob("*.p*") if path.suffix != ".pyc"
    ]
    sources = [path for path in sources if path.suffix in (".py", ".pyx", ".pxd")]
    text = "\n".join(path.read_text("utf-8") for path in sources)
    imported = set(re.findall(r"^\s*(?:from|import) shapeext(?:\.| import )([a-z]\w*)", text, re.MULTILINE))
    assert package in imported
    if package == "recognition":  # a rigid model hands `rectify` and `differences` on, importing when called
        assert not re.search(r"^(?:from|import) shapeext\.inspection", text, re.MULTILINE)
        imported.discard("inspection")
    assert imported - {package} <= ALLOWED[package]
