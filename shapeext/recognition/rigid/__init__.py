"""Rigid parts: contour -> proposals -> alignment -> rivals, over the tiles of an image."""
