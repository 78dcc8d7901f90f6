"""This package holds the commands that forget and erase entries."""
