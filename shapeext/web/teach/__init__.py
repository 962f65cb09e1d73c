"""The page that `shapeext teach` serves."""
