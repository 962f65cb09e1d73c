"""Groups of copies: vectors propose pairs, and pixels decide."""
