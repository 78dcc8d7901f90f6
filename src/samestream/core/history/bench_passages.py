"""A transcript as the owner sees it, passage by passage, and how it differs from the one before."""
