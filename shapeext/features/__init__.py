"""Shape regions (Jurie and Schmid, 2004): scale space, edges, saliency, regions, descriptors, matches."""
