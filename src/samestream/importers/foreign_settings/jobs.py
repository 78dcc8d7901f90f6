"""This module translates another program's scheduled job into one that the resident can take."""
