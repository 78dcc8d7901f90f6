"""This package has a reader for each program that can be imported from. `source_detection.py` chooses among them."""
