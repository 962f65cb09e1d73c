"""Learning a category model. Nothing that searches imports from here."""
