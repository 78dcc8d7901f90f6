"""This package knows the folder that a persona lives in: its paths, its config, its keys and its secrets."""
