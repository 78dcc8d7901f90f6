"""This package shows the owner what a model sees."""
