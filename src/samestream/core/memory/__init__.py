"""The rules for notes and persona files: their text, their versions, and the review of changes to them."""
