"""This module tells a model which actions and skills there are: briefly in the head, and in full when it asks."""
