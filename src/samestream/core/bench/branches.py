"""Benches that are made for one request, and leave the visit's own bench as it is."""
