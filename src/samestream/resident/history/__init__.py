"""This package serves the history as pages of rows."""
