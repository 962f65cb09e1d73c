"""Run the installed `shapeext demo`, `teach` and `inspect` in an empty folder, and check what they give."""

import json
import re
import subprocess
import sysconfig
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urljoin, urlsplit
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
from PIL import Image

SHAPEEXT = Path(sysconfig.get_path("scripts"), "shapeext")
NOT_ALL_PASSED = 3


def plate(chipped: bool = False) -> np.ndarray:
    y, x = np.mgrid[-90:90, -90:90]
    depths = [60 - abs(x), 35 - abs(y), np.hypot(x + 25, y) - 15, np.hypot(x - 38, y + 16) - 6]
    depths += [np.hypot(x - 60, y - 35) - 16] if chipped else []
    return (60 + 130 * (np.min(depths, axis=0) + 0.5).clip(0, 1)).astype(np.uint8)


def demo() -> None:
    rows = json.loads(subprocess.check_output([SHAPEEXT, "demo", "--json"]))
    for row in rows:
        with Image.open(row["picture"]) as picture:
            picture.load()
    assert "3 parts found from 1 silhouette" in [row["shows"] for row in rows], rows


@contextmanager
def teaching(image: str) -> Iterator[str]:
    with subprocess.Popen([SHAPEEXT, "teach", image, "--no-open"], stdout=subprocess.PIPE) as server:
        try:
            yield next(filter(None, (re.search(rb"http://\S+", line) for line in server.stdout)))[0].decode()
        finally:
            server.terminate()


def teach() -> None:
    """Fetch the page and its scripts, box a plate as the page would, and save the model."""

    def fetch(path: str, edits: list[dict] | None = None) -> bytes:
        body, headers = edits and json.dumps(edits).encode(), {"Content-Type": "application/json"}
        request = Request(f"{urljoin(address, path)}?{urlsplit(address).query}", body, headers)
        with build_opener(ProxyHandler({})).open(request, timeout=120) as response:
            # Browsers run no module of another type.
            assert not path.endswith(".js") or "javascript" in response.headers["Content-Type"], path
            return response.read()

    Image.fromarray(plate()).save("good.png")
    with teaching("good.png") as address:
        linked = re.findall(r'(?:src|href)="([^"]+\.(?:js|css))"', fetch("/").decode())
        assert linked and all(map(fetch, linked))
        mark = {"image": 0, "box": [20, 45, 160, 135], "label": "plate", "rejected": False}
        fetch("/edit", [{"kind": "setting", "key": "method", "before": None, "after": "rigid"}])
        fetch("/edit", [{"kind": "mark", "key": None, "before": None, "after": mark}])
        Path("plate.model").write_bytes(fetch("/model"))


def inspect() -> None:
    """The taught model must tell a chipped plate from a whole one."""
    Image.fromarray(np.hstack([np.rot90(plate()), plate(chipped=True)])).save("tray.png")
    command = [SHAPEEXT, "inspect", "plate.model", "tray.png", "--json", "--plot", "checked.png"]
    done = subprocess.run(command, stdout=subprocess.PIPE)
    assert done.returncode == NOT_ALL_PASSED, done
    parts = sorted(json.loads(done.stdout), key=lambda part: part["x"])
    assert [part["verdict"] for part in parts] == ["pass", "fail"], parts
    assert Path("checked.png").stat().st_size


if __name__ == "__main__":
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder, chdir(folder):
        for step in (demo, teach, inspect):
            step()
            print(f"shapeext {step.__name__}: passed", flush=True)
