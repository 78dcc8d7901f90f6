"""This package holds the commands for jobs, orders and grants."""
