"""The Image Shape Spectrum (Nastar, 1997), and image search built on it."""
