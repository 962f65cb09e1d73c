"""The `shapeext` command. It only parses, calls the library and prints."""
