"""The list of notes that stands in a bench's head."""
