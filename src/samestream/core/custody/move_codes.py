"""This module holds the two messages that pass between the nodes in a move, and spells them as codes to carry."""
