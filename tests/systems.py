"""What the tests must know of the system that they run on."""

import sys

import pytest

WINDOWS = sys.platform == "win32"


def allowed_name(name):
    """Leave out the characters that this system forbids in the name of a file."""
    return "".join(each for each in name if not WINDOWS or (each >= " " and each not in '<>:"|?*'))


def symlink(target, link):
    try:
        link.symlink_to(target, target.is_dir())
    except OSError:
        if not WINDOWS:
            raise
    if WINDOWS and not link.is_symlink():
        pytest.skip("Windows keeps symbolic links for administrators, and Wine only pretends to make them")
