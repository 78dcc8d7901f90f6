"""This package holds `setup`, which writes the config by asking questions, and `doctor`, which checks the result."""
