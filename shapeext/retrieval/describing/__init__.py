"""Images become vectors: the shape spectrum, and the signature built on it."""
