"""This package runs jobs and orders, and keeps the grants that allow them."""
