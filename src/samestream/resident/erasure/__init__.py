"""This package fits a forget or an erase in among the resident's other work."""
