"""Moving in from another agent: a reader for each source, and what is done with what they find."""
