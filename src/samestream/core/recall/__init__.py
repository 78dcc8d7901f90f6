"""The rules of search: what is indexed, how text becomes terms, and how hits are ranked."""
