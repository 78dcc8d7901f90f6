"""This package holds what a model can read of the program that it runs in: the manual, the status and the config."""
