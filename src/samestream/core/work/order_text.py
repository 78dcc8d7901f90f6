"""This module writes orders and grants as text that hides nothing from the owner, and reads a grant from text."""
