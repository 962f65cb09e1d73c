import pytest

from shapeext import _kernels


@pytest.fixture(params=_kernels.instruction_sets())
def instruction_set(request):
    """Run a test on every build of the kernels that this processor can run."""
    before = _kernels.instruction_set()
    _kernels.use_instruction_set(request.param)
    yield request.param
    _kernels.use_instruction_set(before)
