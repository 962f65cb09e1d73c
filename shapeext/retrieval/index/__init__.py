"""Vectors by key, in one SQLite file, and the search of them. Nothing here knows what made them."""
