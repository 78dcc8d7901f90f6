"""This package holds the actions themselves. Each built-in one is listed in work/catalogue.py."""
