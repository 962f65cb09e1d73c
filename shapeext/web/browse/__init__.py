"""The page that `shapeext browse` serves."""
