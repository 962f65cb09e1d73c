import pytest

import shapeext as sx
from tests.drawing import examples


@pytest.fixture(scope="session")
def ducks():
    return sx.train(examples("duck"))


@pytest.fixture(scope="session", params=["category", "jurie-schmid"])
def voting_model(request):
    return sx.train(examples("duck"), request.param)
