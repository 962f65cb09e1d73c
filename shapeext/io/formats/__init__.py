"""One module for each annotation format, with a `read` and a `write`."""
