"""This package holds the command that shows the bench, which is all that the model sees."""
