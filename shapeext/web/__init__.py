"""The local page that `shapeext browse` serves."""
