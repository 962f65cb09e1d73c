"""Callbacks for shapeext, and two modules that call its kernels."""

from scipy import LowLevelCallable

from shape_extras import callbacks


def hook(name: str, user_data: object = None) -> LowLevelCallable:
    """Return one of the functions in callbacks.pyx, in the form that shapeext takes."""
    return LowLevelCallable.from_cython(callbacks, name, user_data)
