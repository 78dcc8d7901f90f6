"""This package holds the commands that start and stop the resident, show its status, and install it as a service."""
