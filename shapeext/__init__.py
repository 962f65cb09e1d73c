"""Find things by shape."""

__version__ = "0.1.0"
