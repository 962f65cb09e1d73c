"""The examples in the package's docstrings run, each in an empty folder."""

import doctest
import importlib
from pathlib import Path

import pytest

import shapeext

PACKAGE = Path(shapeext.__file__).parent
# Found in the installed package, since pytest's --doctest-modules would import a checkout's in its place.
MODULES = sorted(
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in PACKAGE.rglob("*.py")
    if ">>> " in path.read_text("utf-8")
)


@pytest.mark.parametrize("name", MODULES)
def test_examples_run(name, tmp_path, monkeypatch):
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
    for number, examples in enumerate(doctest.DocTestFinder().find(importlib.import_module(name))):
        (tmp_path / str(number)).mkdir()
        monkeypatch.chdir(tmp_path / str(number))
        runner.run(examples)
    assert runner.tries and not runner.failures
