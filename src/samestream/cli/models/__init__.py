"""This package holds the commands that switch models, ask a second model, and show what requests have cost."""
