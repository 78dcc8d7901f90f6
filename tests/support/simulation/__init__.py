"""Seeded lives, and the checks that are made of them after each step."""
