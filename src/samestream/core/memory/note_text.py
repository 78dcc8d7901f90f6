"""The text of a note: its front matter, its statements, and the dates at the ends of its lines."""
