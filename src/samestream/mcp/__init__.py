"""A coding tool as a phone."""
