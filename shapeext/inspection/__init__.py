"""Checking the rigid parts that were found: differences from their examples, and gauges."""
