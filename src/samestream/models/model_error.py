"""This module holds `ModelError`, which every failure of a request to a model becomes."""
