"""The part of a long hit that is shown."""
