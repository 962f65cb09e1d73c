"""What every stage shares: records, geometry, the prepared image and threads."""
