"""This module reads the variables in another program's .env file."""
