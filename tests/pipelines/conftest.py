import pytest
from PIL import Image

from tests.pipelines.scenes import scene, trained


@pytest.fixture(scope="session")
def model():
    return trained("rigid")


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes")
    paths = [folder / f"{number:02}.png" for number in range(12)]
    for number, path in enumerate(paths):
        Image.fromarray(scene(number)).save(path)
    return paths
