"""This package takes messages in, and runs turns and other operations one at a time."""
