"""This package has a reader for each program that can be imported from. `sources.py` chooses among them."""
