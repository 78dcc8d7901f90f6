"""This module puts a planned import's files, skills, tables and secrets into the home, and takes them out again."""
