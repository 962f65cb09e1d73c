import pytest

from shapeext import _kernels


@pytest.fixture(params=_kernels.instruction_sets())
def instruction_set(request):
    """Run a test on every build of the kernels that this processor can run."""
    before = _kernels.instruction_set()
    _kernels.use_instruction_set(request.param)
    yield request.param
    _kernels.use_instruction_set(before)


def pytest_terminal_summary(terminalreporter, config):
    """Say how to repeat a shuffled order that failed, since a quiet run has no header."""
    if terminalreporter.stats.get("failed") and hasattr(config.option, "randomly_seed"):
        terminalreporter.write_line(f"the order of this run: --randomly-seed={config.option.randomly_seed}")
