"""The rules for a bench once it is folded: how a model is told it, how large it is, and what leaves it."""
