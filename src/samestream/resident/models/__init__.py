"""This package keeps the owner's choice of model."""
