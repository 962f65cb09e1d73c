import pytest

from tests.recognition.rigid.shapes import BRACKET, teach


@pytest.fixture(scope="session")
def bracket():
    return teach(BRACKET)
