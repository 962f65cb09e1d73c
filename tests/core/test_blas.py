import scipy.linalg  # noqa: F401 (its BLAS)
from threadpoolctl import threadpool_info, threadpool_limits

from shapeext.core.blas import serial_blas


def threads():
    return [each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"]


def test_the_limit_lasts_until_the_last_of_overlapping_users_leaves():
    with threadpool_limits(2, "blas"):
        before, first, second = threads(), serial_blas(), serial_blas()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert threads() == [1] * len(before)
        second.__exit__(None, None, None)
        assert threads() == before
