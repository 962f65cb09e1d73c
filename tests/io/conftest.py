from pathlib import Path

import pytest
from PIL import Image


@pytest.fixture
def put(tmp_path, monkeypatch):
    """Write files into an empty working folder: text or bytes, or by default an image of 200 x 100."""
    monkeypatch.chdir(tmp_path)

    def write(name, content=None, shade=0):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            Image.new("L", (200, 100), shade).save(name)
        else:
            Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())

    return write
