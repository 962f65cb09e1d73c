"""The compiled callbacks that users may put in place of a formula, and their checks."""

import struct
from typing import Any, TypeAlias

LowLevelCallable: TypeAlias = Any  # SciPy's, which is imported only once somebody passes one

SIGNATURES = {
    "point_weight": "double (double, double, double, double, void *)",
    "combination": "double (double, double, void *)",
    "binning": "void (double, double, double, double, float *, int, void *)",
    "distance": "double (float *, float *, int, void *)",
}


def check_hook(name: str, hook: LowLevelCallable) -> LowLevelCallable:
    """Return `hook`, if it has the signature that goes with `name`."""
    import scipy

    if not isinstance(hook, scipy.LowLevelCallable):
        raise TypeError(f"{name} must be a scipy.LowLevelCallable, not {type(hook).__name__}")
    if _plain(hook.signature) != _plain(SIGNATURES[name]):
        raise ValueError(f"{name} must have the signature {SIGNATURES[name]}, not {hook.signature}")
    return hook


def _plain(signature: str) -> str:
    """Cython, ctypes and cffi differ in spacing and in where they put const."""
    plain = signature.replace("const", "").replace(" ", "")
    # Where the two are of one size, as on Windows, ctypes calls an int a long.
    return plain.replace(",long,", ",int,") if struct.calcsize("l") == struct.calcsize("i") else plain
