"""Teaching objects from examples and finding them: matches, votes, modes and verification."""
