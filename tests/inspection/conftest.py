import pytest

import shapeext as sx
from benchmarks import plates


@pytest.fixture(scope="session")
def model():
    return sx.train([sx.Example(plates.photograph(plates.cover(), blur=0.7), plates.BOX)], "rigid")
