"""This package opens, renews and closes visits under their contracts."""
