"""Local pages: the server that they share, and a folder for each."""
