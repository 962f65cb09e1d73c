"""Rigid parts: template bank -> Hough votes -> ICP -> evidence -> suppression, over the tiles of an image."""
